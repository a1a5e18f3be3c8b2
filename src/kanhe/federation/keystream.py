"""Secret, repeatable randomness, for masks and for noise: AES-256 in counter mode."""

import numpy as np
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from kanhe.protocol.encoding import canonical


class Keystream:
    def __init__(self, secret: bytes, purpose: str, *context: object) -> None:
        key = HKDF(hashes.SHA256(), 32, None, canonical(purpose, *context)).derive(secret)
        self._cipher = Cipher(algorithms.AES256(key), modes.CTR(bytes(16))).encryptor()

    def words(self, count: int, kind: type[np.unsignedinteger]) -> np.ndarray:
        return np.frombuffer(self._cipher.update(bytes(count * np.dtype(kind).itemsize)), kind)

    def integers(self, count: int, size: int) -> list[int]:
        return [int.from_bytes(self._cipher.update(bytes(size))) for _ in range(count)]

    def uniform(self, count: int) -> np.ndarray:
        """Uniform numbers in (0, 1], with 53 random bits each. Zero would break `normal`'s log."""
        return np.asarray(((self.words(count, np.uint64) >> np.uint64(11)) + 1) / 2.0**53)

    def normal(self, count: int) -> np.ndarray:
        """Standard normal numbers, by the Box-Muller transform."""
        return np.asarray(
            np.sqrt(-2 * np.log(self.uniform(count))) * np.cos(2 * np.pi * self.uniform(count))
        )
