"""The cache of transcripts and features.

Each entry is encrypted under a key that comes from its file's content, so only someone who has the
file can read it.
"""

import contextlib
import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from kanhe._base.cipher import Cipher
from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.paths import home, private_directory
from kanhe.documents import READING_VERSION, plugin
from kanhe.features import FEATURE_VERSION

_log = logging.getLogger(__name__)


def content_key(data: bytes) -> str:
    """A file's cache key. It differs from the plain SHA-256, which other systems may record."""
    key = hashlib.sha256(b"kanhe cache\0")
    key.update(data)
    return key.hexdigest()


class Cache:
    def __init__(self, name: str) -> None:
        self._folder = home() / "cache" / name
        self._has_failed = False

    def get(self, key: str, part: str = "") -> bytes | None:
        """None if the entry is absent or damaged. Writes are not synced, so either can happen."""
        with contextlib.suppress(OSError, KanheError):
            stored = (self._folder / _name(key, part)).read_bytes()
            return Cipher(bytes.fromhex(key)).decrypt(stored, part)
        return None

    def put(self, key: str, packed: bytes, part: str = "", *, required: bool) -> None:
        """Unless the entry is `required` later, a full or read-only cache is only a warning."""
        path = self._folder / _name(key, part)
        encrypted = Cipher(bytes.fromhex(key)).encrypt(packed, part)
        try:
            private_directory(path.parent)
            write_file(path, encrypted, durable=False)
        except KanheError as error:
            if required:
                raise KanheError(
                    f"training needs the cache ({error}); free space, or set KANHE_HOME"
                ) from None
            if not self._has_failed:
                self._has_failed = True
                _log.warning("warning: going on without the cache: %s", error)


def reading_cache() -> Cache:
    """The cache of transcripts. It survives a new feature version, as OCR is most of the work."""
    return Cache(f"readings-{_reading_version()}")


def feature_cache(name: str) -> Cache:
    return Cache(f"features-{FEATURE_VERSION}.{_reading_version()}/{name}")


def forget(key: str) -> None:
    """Remove a file's entries from every cache, of any version."""
    for path in list(_entries(key)):
        path.unlink(missing_ok=True)


def _reading_version() -> str:
    return f"{READING_VERSION}{plugin.digest(plugin.sources())}"


def _entries(key: str) -> Iterator[Path]:
    for folder in ("readings-*", "features-*/*"):
        yield from (home() / "cache").glob(f"{folder}/{_name(key, '*')}")


def _name(key: str, part: str) -> str:
    name = hashlib.sha256(key.encode()).hexdigest()
    return f"{name[:2]}/{name}{part}"
