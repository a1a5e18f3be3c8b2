"""Encrypting what is stored."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kanhe._base.errors import KanheError

_NONCE = 12


class Cipher:
    """AES-256-GCM under one key. `purpose` binds a ciphertext to its place."""

    def __init__(self, key: bytes) -> None:
        self.key, self._cipher = key, AESGCM(key)

    def encrypt(self, data: bytes, purpose: str) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, data, purpose.encode())

    def decrypt(self, sealed: bytes, purpose: str) -> bytes:
        parts = memoryview(sealed)
        try:
            return self._cipher.decrypt(parts[:_NONCE], parts[_NONCE:], purpose.encode())
        except (InvalidTag, ValueError):
            raise KanheError("stored data is damaged, or belongs to other keys") from None


def new_key() -> bytes:
    return AESGCM.generate_key(256)
