"""What has been worked out about files. Each entry is encrypted under a key that comes from its
file's content, so only someone who has the file can read it."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.paths import home, private_directory
from kanhe._base.seal import Seal
from kanhe.documents import READING_VERSION
from kanhe.features import FEATURE_VERSION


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
        with contextlib.suppress(OSError, KanheError):
            stored = (self._folder / _name(key, part)).read_bytes()
            return Seal(bytes.fromhex(key)).open(stored, part)
        return None

    def put(self, key: str, packed: bytes, part: str = "") -> None:
        path = self._folder / _name(key, part)
        private_directory(path.parent)
        write_file(path, Seal(bytes.fromhex(key)).close(packed, part), durable=False)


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
