"""The service's keys. Each case has its own, wrapped under a master key that can change."""

import contextlib
import hmac
from pathlib import Path
from typing import Literal

import msgspec

from kanhe._base.cipher import Cipher, new_key
from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored, pretty_json
from kanhe.documents.submission import merchant_key
from kanhe.service.storage.outages import WRONG_KEYS, StoreUnavailable

_PROOF = "proof of a master key"


class _KeyFile(msgspec.Struct):
    format: Literal[1]
    database: str
    index: bytes
    webhook: bytes
    masters: dict[int, bytes]


class Keyring:
    def __init__(self, path: Path, database: str, *, create: bool) -> None:
        self._path, self._database = path, database
        if create and not path.exists():
            self._save(_KeyFile(1, database, new_key(), new_key(), {1: new_key()}))
        self.reload()

    def reload(self) -> None:
        self._stored = self._load()

    @property
    def webhook_key(self) -> bytes:
        return self._stored.webhook

    @property
    def newest(self) -> int:
        return max(self._stored.masters)

    def hash(self, purpose: str, value: str) -> bytes:
        """A keyed hash (HMAC). Without the key, nobody can test a guessed ID number against it."""
        return hmac.digest(
            self._stored.index, f"{purpose}\0{value}".encode(errors="replace"), "sha256"
        )

    def merchant_hash(self, merchant: str) -> bytes:
        return self.hash("merchant", merchant_key(merchant))

    def for_caller(self, caller: str, idempotency: bytes) -> bytes:
        """An idempotency hash for one caller, as two callers may choose the same key."""
        return self.hash("caller's idempotency", f"{caller}\0{idempotency.hex()}")

    def master(self, number: int, proof: bytes | None = None) -> Cipher:
        """With a `proof`, another key under the same number is refused."""
        if not (cipher := self._known(number, proof)):
            try:
                self.reload()  # Another process may have rotated it.
            except KanheError as error:
                raise StoreUnavailable(WRONG_KEYS, str(error)) from None
        if not (cipher := cipher or self._known(number, proof)):
            raise self.mismatch(number)
        return cipher

    def mismatch(self, number: int) -> StoreUnavailable:
        return StoreUnavailable(
            WRONG_KEYS,
            f"{self._path} lacks master key {number}, which the database uses. They are from "
            "before and after a rotation: use the key file and the database from the same time",
        )

    def merge_into(self, path: Path) -> None:
        """Add these keys to the key file at `path`. No key that is there is lost."""
        stored = self._stored
        if path.exists():
            there = Keyring(path, self._database, create=False)._stored
            if there.masters | stored.masters != stored.masters | there.masters:
                raise KanheError(f"{path} has another key under the same number; move it away")
            stored = msgspec.structs.replace(stored, masters=there.masters | stored.masters)
        write_file(path, pretty_json(stored))

    def add_master(self) -> int:
        stored = self._load()
        stored.masters[number := max(stored.masters) + 1] = new_key()
        self._save(stored)
        return number

    def drop_masters_before(self, number: int) -> None:
        stored = self._load()
        stored.masters = {key: each for key, each in stored.masters.items() if key >= number}
        self._save(stored)

    def _known(self, number: int, proof: bytes | None) -> Cipher | None:
        with contextlib.suppress(KeyError, KanheError):
            cipher = Cipher(self._stored.masters[number])
            if proof:
                cipher.decrypt(proof, _PROOF)
            return cipher
        return None

    def _load(self) -> _KeyFile:
        stored = load_stored(self._path, _KeyFile, "the service's key file")
        if stored.database != self._database:
            raise KanheError(f"{self._path} holds the keys of another database")
        return stored

    def _save(self, stored: _KeyFile) -> None:
        write_file(self._path, pretty_json(stored))
        self._stored = stored


def proof_of(master: Cipher) -> bytes:
    """A value that only this master key decrypts, stored to detect a wrong key file."""
    return master.encrypt(b"", _PROOF)


def short_hash(digest: bytes) -> int:
    """The first 64 bits of a digest, as the `marks` table stores them."""
    return int.from_bytes(digest[:8], signed=True)
