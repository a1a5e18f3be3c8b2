"""Examined files, by the hash of their content and the feature version. It holds personal data."""

import contextlib
import hashlib
import zlib
from pathlib import Path

from kanhe._base.files import write_file
from kanhe._base.paths import home, private_directory
from kanhe.features import FEATURE_VERSION

_READING_VERSION = 1  # Raise it when documents are read differently. Models stay valid.


def content_key(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class FeatureCache:
    def __init__(self) -> None:
        self._folder = home() / "cache" / f"features-{FEATURE_VERSION}.{_READING_VERSION}"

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
