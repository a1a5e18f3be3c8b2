"""The service's keys. Each case has its own, wrapped under a master key that can change."""

import hmac
import os
from pathlib import Path
from typing import Literal

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored, pretty_json

_NONCE = 12


class _Stored(msgspec.Struct):
    format: Literal[1]
    database: str
    index: bytes
    webhook: bytes
    masters: dict[int, bytes]


class Seal:
    """AES-256-GCM under one key. `purpose` binds a ciphertext to its place."""

    def __init__(self, key: bytes) -> None:
        self.key, self._cipher = key, AESGCM(key)

    def close(self, data: bytes, purpose: str) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, data, purpose.encode())

    def open(self, sealed: bytes, purpose: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], purpose.encode())
        except (InvalidTag, ValueError):
            raise KanheError("stored data is damaged, or belongs to other keys") from None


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


def new_key() -> bytes:
    return AESGCM.generate_key(256)
