"""What has been worked out about files. Each entry is encrypted under a key that comes from its
file's content, so only someone who has the file can read it."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kanhe._base.files import write_file
from kanhe._base.paths import home, private_directory
from kanhe.documents import READING_VERSION
from kanhe.features import FEATURE_VERSION

_NONCE = 12


def content_key(data: bytes) -> str:
    """Not the plain SHA-256, which other systems record."""
    key = hashlib.sha256(b"kanhe cache\0")
    key.update(data)
    return key.hexdigest()


class Cache:
    def __init__(self, name: str) -> None:
        self._folder = home() / "cache" / name

    def get(self, key: str, part: str = "") -> bytes | None:
        """None if the entry is absent or damaged. Writes are not synced, so either can happen."""
        with contextlib.suppress(OSError, InvalidTag, ValueError):
            stored = memoryview((self._folder / _name(key, part)).read_bytes())
            return _cipher(key).decrypt(stored[:_NONCE], stored[_NONCE:], part.encode())
        return None

    def put(self, key: str, packed: bytes, part: str = "") -> None:
        path, nonce = self._folder / _name(key, part), os.urandom(_NONCE)
        private_directory(path.parent)
        write_file(path, nonce + _cipher(key).encrypt(nonce, packed, part.encode()), durable=False)


def reading_cache() -> Cache:
    """It outlives feature versions, as OCR is most of the work."""
    return Cache(f"readings-{READING_VERSION}")


def feature_cache(name: str) -> Cache:
    return Cache(f"features-{FEATURE_VERSION}.{READING_VERSION}/{name}")


def forget(key: str) -> None:
    """Remove a file's entries from every cache, of any version."""
    for path in list(_entries(key)):
        path.unlink(missing_ok=True)


def _entries(key: str) -> Iterator[Path]:
    for folder in ("readings-*", "features-*/*"):
        yield from (home() / "cache").glob(f"{folder}/{_name(key, '*')}")


def _name(key: str, part: str) -> str:
    name = hashlib.sha256(key.encode()).hexdigest()
    return f"{name[:2]}/{name}{part}"


def _cipher(key: str) -> AESGCM:
    return AESGCM(bytes.fromhex(key))
