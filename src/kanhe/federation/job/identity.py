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
    name: str
    keys: PrivateKeys

    @classmethod
    def generate(cls, name: str) -> Self:
        try:
            return cls(msgspec.convert(name, Name), PrivateKeys.generate())
        except msgspec.ValidationError:
            raise UsageError(
                f"{name!r} cannot be a name: use up to 64 letters, digits, spaces, dots or hyphens"
            ) from None

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        path = Path(path or default_identity_path())
        if not path.exists():
            raise InputError(f"there is no identity at {path}; make one with `kanhe identity NAME`")
        stored = load_stored(path, _PrivateFile, "the private key file")
        return cls(stored.name, PrivateKeys(stored.secret))

    @property
    def member(self) -> Member:
        return Member(self.name, self.keys.public)

    def save(self, path: Path | str | None = None) -> None:
        path = Path(path or default_identity_path())
        if path.exists():
            raise UsageError(f"{path} already holds an identity, which kanhe never overwrites")
        private_directory(path.parent)
        write_file(path, pretty_json(_PrivateFile(1, self.name, self.keys.secret)))

    def save_public(self, path: Path | str) -> None:
        public = _PublicFile(1, self.name, self.keys.public)
        write_file(Path(path), pretty_json(public), private=False)


def load_member(path: Path | str) -> Member:
    """Read the public half of someone's identity."""
    stored = load_edited(Path(path), _PublicFile, "the public identity", msgspec.json.decode)
    return Member(stored.name, stored.keys)


def short_fingerprint(keys: PublicKeys) -> str:
    """128 bits, grouped for reading out over the telephone."""
    return keys.fingerprint[:16].hex(" ", 2)
