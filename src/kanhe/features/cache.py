"""What has been worked out about files, by the hash of their content. It holds personal data."""

import contextlib
import hashlib
import zlib
from pathlib import Path

from kanhe._base.files import write_file
from kanhe._base.paths import home, private_directory
from kanhe.documents import READING_VERSION
from kanhe.features import FEATURE_VERSION


def content_key(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Cache:
    def __init__(self, name: str) -> None:
        self._folder = home() / "cache" / name

    def get(self, key: str) -> bytes | None:
        """None if the entry is absent or damaged. Writes are not synced, so either can happen."""
        with contextlib.suppress(OSError):
            stored = self._path(key).read_bytes()
            if len(stored) > 4 and zlib.crc32(packed := stored[4:]).to_bytes(4) == stored[:4]:
                return packed
        return None

    def put(self, key: str, packed: bytes) -> None:
        private_directory(self._path(key).parent)
        write_file(self._path(key), zlib.crc32(packed).to_bytes(4) + packed, durable=False)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key


def reading_cache() -> Cache:
    """It outlives feature versions, as OCR is most of the work."""
    return Cache(f"readings-{READING_VERSION}")


def feature_cache(name: str) -> Cache:
    return Cache(f"features-{FEATURE_VERSION}.{READING_VERSION}/{name}")
