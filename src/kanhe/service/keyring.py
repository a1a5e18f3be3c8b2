"""The service's keys. Each case has its own, wrapped under a master key that can change."""

import hmac
from pathlib import Path
from typing import Literal

import msgspec

from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored, pretty_json
from kanhe._base.seal import Seal, new_key


class _Stored(msgspec.Struct):
    format: Literal[1]
    database: str
    index: bytes
    webhook: bytes
    masters: dict[int, bytes]


class Keyring:
    def __init__(self, path: Path, database: str, *, create: bool) -> None:
        self._path = path
        if create and not path.exists():
            self._save(_Stored(1, database, new_key(), new_key(), {1: new_key()}))
        self._stored = self._load()
        if self._stored.database != database:
            raise KanheError(f"{path} holds the keys of another database")

    @property
    def webhook_key(self) -> bytes:
        return self._stored.webhook

    @property
    def newest(self) -> int:
        return max(self._stored.masters)

    def hash(self, purpose: str, value: str) -> bytes:
        """Without the key, nobody can test a guess at an ID number against it."""
        return hmac.digest(
            self._stored.index, f"{purpose}\0{value}".encode(errors="replace"), "sha256"
        )

    def master(self, number: int) -> Seal:
        if number not in self._stored.masters:
            self._stored = self._load()  # Another process may have rotated it.
        if number not in self._stored.masters:
            raise KanheError(f"{self._path} lacks master key {number}, which the database uses")
        return Seal(self._stored.masters[number])

    def add_master(self) -> int:
        stored = self._load()
        stored.masters[number := max(stored.masters) + 1] = new_key()
        self._save(stored)
        return number

    def drop_masters_before(self, number: int) -> None:
        stored = self._load()
        stored.masters = {key: each for key, each in stored.masters.items() if key >= number}
        self._save(stored)

    def _load(self) -> _Stored:
        return load_stored(self._path, _Stored, "the service's key file")

    def _save(self, stored: _Stored) -> None:
        write_file(self._path, pretty_json(stored))
        self._stored = stored
