"""A member's keys: made on its own machine, with only the public half ever sent."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from kanhe._base.errors import InputError, UsageError
from kanhe._base.files import write_file
from kanhe._base.formats import load_edited, load_stored, pretty_json
from kanhe._base.paths import home, private_directory
from kanhe.protocol.encoding import Record
from kanhe.protocol.job import Member, Name
from kanhe.protocol.keys import SECRET_BYTES, PrivateKeys, PublicKeys


class _PrivateFile(Record, frozen=True):
    format: Literal[1]
    name: Name
    secret: Annotated[bytes, msgspec.Meta(min_length=SECRET_BYTES, max_length=SECRET_BYTES)]


class _PublicFile(Record, frozen=True):
    format: Literal[1]
    name: Name
    keys: PublicKeys


def default_identity_path() -> Path:
    return home() / "identity.key"


@dataclass(frozen=True, repr=False)
class Identity:
    """The name and private keys of one party or coordinator. Get one from `generate` or `load`.

    Args:
        name: The name that other members see.
        keys: The private keys, which must stay on this machine.

    Example:
        identity = Identity.generate("acme")
        identity.save()
        identity.save_public("acme.pub")  # Send this file to the job's organiser.
    """

    name: str
    keys: PrivateKeys

    @classmethod
    def generate(cls, name: str) -> Self:
        """Make an identity with new keys. It is not saved yet.

        Args:
            name: Up to 64 letters, digits, spaces, dots or hyphens.

        Example:
            identity = Identity.generate("acme")
        """
        try:
            return cls(msgspec.convert(name, Name), PrivateKeys.generate())
        except msgspec.ValidationError:
            raise UsageError(
                f"{name!r} cannot be a name: use up to 64 letters, digits, spaces, dots or hyphens"
            ) from None

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """Read an identity that `save` or `kanhe identity` wrote.

        Args:
            path: The private key file. The default is identity.key in kanhe's home folder.

        Example:
            identity = Identity.load()
        """
        path = Path(path or default_identity_path())
        if not path.exists():
            raise InputError(f"there is no identity at {path}; make one with `kanhe identity NAME`")
        stored = load_stored(path, _PrivateFile, "the private key file")
        return cls(stored.name, PrivateKeys(stored.secret))

    @property
    def member(self) -> Member:
        """The name and public keys, as `new_job` takes them."""
        return Member(self.name, self.keys.public)

    def save(self, path: Path | str | None = None) -> None:
        """Write the private key file. An existing file is never overwritten.

        Args:
            path: Where to write it. The default is identity.key in kanhe's home folder.

        Example:
            Identity.generate("acme").save("keys/acme.key")
        """
        path = Path(path or default_identity_path())
        if path.exists():
            raise UsageError(f"{path} already holds an identity, which kanhe never overwrites")
        private_directory(path.parent)
        write_file(path, pretty_json(_PrivateFile(1, self.name, self.keys.secret)))

    def save_public(self, path: Path | str) -> None:
        """Write the name and public keys to a file that is safe to share.

        Args:
            path: Where to write it. `load_member` reads this file.

        Example:
            Identity.load().save_public("acme.pub")
        """
        public = _PublicFile(1, self.name, self.keys.public)
        write_file(Path(path), pretty_json(public), private=False)


def load_member(path: Path | str) -> Member:
    """Read a member's name and public keys, for `new_job`.

    Args:
        path: A file from `Identity.save_public` or `kanhe identity`.

    Example:
        parties = [load_member(f"{name}.pub") for name in ("a", "b", "c")]
    """
    stored = load_edited(Path(path), _PublicFile, "the public identity", msgspec.json.decode)
    return Member(stored.name, stored.keys)


def short_fingerprint(keys: PublicKeys) -> str:
    """128 bits, grouped for reading out over the telephone."""
    return keys.fingerprint[:16].hex(" ", 2)
