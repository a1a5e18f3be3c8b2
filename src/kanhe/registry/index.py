"""A registry file as an SQLite index, which opens at once however many rows it has.

The rows are encrypted, and found by keyed hashes. The keys come from the content of the source
file, so, as with the rest of the cache, only someone who has that file can read the index.
"""

import contextlib
import fcntl
import hashlib
import itertools
import logging
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from blake3 import blake3

from kanhe._base.cipher import Cipher
from kanhe._base.errors import InputError, KanheError
from kanhe._base.files import open_file, reason_of
from kanhe._base.paths import home, private_directory
from kanhe.documents.manifest.dates import DateColumn
from kanhe.registry.businesses import Business, RegistryUnavailable, name_key
from kanhe.registry.table import RegistryTable, Summary, with_date

_log = logging.getLogger(__name__)
_VERSION = 1
"""Raise it when the index's form, or the way in which a row is read, changes."""
_SAMPLE, _BLOCK_ROWS, _REPORTED_ROWS = 1 << 20, 50, 1_000_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA page_size = 16384;
PRAGMA temp_store = FILE;
CREATE TABLE blocks (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE keys (hash INTEGER, block INTEGER, PRIMARY KEY (hash, block)) WITHOUT ROWID;
CREATE TEMP TABLE unsorted (hash INTEGER, block INTEGER);
"""
_SUMMARY = 0
"""The block that holds the summary."""


class _Keys(NamedTuple):
    """They change whenever the source does, so an index of an earlier version does not open."""

    rows: bytes
    hashes: bytes

    @classmethod
    def of(cls, source: Path) -> Self:
        """Reads only the two ends of the file. Its times show a change anywhere else."""
        with open_file(source, "the registry") as file:
            facts, start = os.fstat(file.fileno()), file.read(_SAMPLE)
            file.seek(max(0, facts.st_size - _SAMPLE))
            stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {facts.st_ino}\0"
            material = stamp.encode() + start + file.read(_SAMPLE)
        derived = blake3(material, derive_key_context=f"kanhe registry {_VERSION}").digest(64)
        return cls(derived[:32], derived[32:])

    def hash(self, value: str) -> int:
        digest = blake3(value.encode(errors="replace"), key=self.hashes).digest(8)
        return int.from_bytes(digest, signed=True)


class _Index:
    """An open index. Opening raises if it is missing, damaged, or made from other content."""

    def __init__(self, path: Path, keys: _Keys) -> None:
        self.path, self.keys, self._cipher = path, keys, Cipher(keys.rows)
        address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        self.database = sqlite3.connect(address, uri=True, check_same_thread=False)
        try:
            self.summary = msgspec.msgpack.decode(self._block(_SUMMARY), type=Summary)
        except BaseException:
            self.database.close()
            raise
        self._dates = DateColumn(self.summary.date_samples)

    def find(self, key: str, wanted: Callable[[Business], bool]) -> list[Business]:
        query = "SELECT block FROM keys WHERE hash = ?"
        return [
            with_date(each, self._dates)
            for (number,) in self.database.execute(query, [self.keys.hash(key)]).fetchall()
            for each in msgspec.msgpack.decode(self._block(number), type=list[Business])
            if wanted(each)
        ]

    def _block(self, number: int) -> bytes:
        row = self.database.execute("SELECT sealed FROM blocks WHERE id = ?", [number]).fetchone()
        return self._cipher.decrypt(row[0] if row else b"", str(number))


class IndexedRegistry:
    def __init__(self, source: Path, *, cache: bool = True) -> None:
        self._source, self._cache = source.absolute(), cache
        self._reading, self._refreshing = threading.Lock(), threading.Lock()
        self._refused: tuple[_Keys, str] | None = None
        self._damaged = False
        self._index = self._open(_Keys.of(source))

    def with_code(self, code: str) -> list[Business]:
        return self._find(code, lambda each: code in each.codes)

    def with_name(self, name: str) -> list[Business]:
        key = name_key(name)
        return self._find(key, lambda each: name_key(each.name) == key)

    def refresh(self) -> None:
        with self._refreshing:
            if (keys := _Keys.of(self._source)) == self._index.keys and not self._damaged:
                return
            if self._refused and self._refused[0] == keys:  # Do not read a bad file again.
                raise InputError(self._refused[1])
            try:
                index = self._open(keys)
            except InputError as error:
                self._refused = keys, str(error)
                raise
            with self._reading:
                self._index.database.close()
                self._index, self._damaged = index, False

    def close(self) -> None:
        with self._reading:
            self._index.database.close()

    def _find(self, key: str, wanted: Callable[[Business], bool]) -> list[Business]:
        with self._reading:
            try:
                return self._index.find(key, wanted)
            except sqlite3.ProgrammingError:
                raise RegistryUnavailable("it has been closed") from None
            except (sqlite3.Error, KanheError):
                self._damaged = True
                with contextlib.suppress(OSError):
                    self._index.path.unlink()
                raise RegistryUnavailable("its index is damaged, and will be made again") from None

    def _open(self, keys: _Keys) -> _Index:
        index = self._in_cache(keys) if self._cache else None
        index = index or self._for_this_run(keys)
        for warning in index.summary.warnings:
            _log.warning("warning: %s", warning)
        return index

    def _in_cache(self, keys: _Keys) -> _Index | None:
        source = os.fsencode(self._source)
        folder = home() / "cache" / "registries" / hashlib.sha256(source).hexdigest()[:32]
        path, partial = folder / "index.sqlite", folder / "index.partial"
        if index := _existing(path, keys):
            return index
        try:
            (note := private_directory(folder) / "source").touch(0o600)
            with note.open("r+b", buffering=0) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be importing it now.
                if index := _existing(path, keys):
                    return index
                lock.write(source)
                _remove_abandoned(folder.parent)
                _import(self._source, keys, partial)
                return _Index(partial.replace(path), keys)
        except InputError:
            raise
        except (KanheError, OSError, sqlite3.Error) as error:
            _log.warning("warning: the registry's index cannot be kept in the cache: %s", error)
            return None

    def _for_this_run(self, keys: _Keys) -> _Index:
        """The file is deleted at once, and stays readable for as long as it is open."""
        try:
            with tempfile.TemporaryDirectory(prefix="kanhe-") as folder:
                _import(self._source, keys, path := Path(folder, "index.sqlite"))
                return _Index(path, keys)
        except (OSError, sqlite3.Error) as error:
            raise KanheError(
                f"cannot write the registry's index: {reason_of(error)}; free space, or set "
                "KANHE_HOME or TMPDIR"
            ) from None


def _existing(path: Path, keys: _Keys) -> _Index | None:
    with contextlib.suppress(sqlite3.Error, KanheError):
        return _Index(path, keys)
    return None


def _import(source: Path, keys: _Keys, path: Path) -> None:
    _log.info("importing the registry %s", source)
    path.unlink(missing_ok=True)
    path.touch(0o600)
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            _fill(database, RegistryTable(source), keys)
        if _Keys.of(source) != keys:
            raise InputError(f"the registry {source} changed while it was read; try again")
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _fill(database: sqlite3.Connection, table: RegistryTable, keys: _Keys) -> None:
    cipher, businesses = Cipher(keys.rows), iter(table)

    def add_block(number: int, content: object) -> None:
        sealed = cipher.encrypt(msgspec.msgpack.encode(content), str(number))
        database.execute("INSERT INTO blocks VALUES (?, ?)", (number, sealed))

    database.executescript(_SCHEMA)
    # Rows are encrypted in blocks, which is faster and smaller than one by one.
    for number in itertools.count(_SUMMARY + 1):
        if not (block := list(itertools.islice(businesses, _BLOCK_ROWS))):
            break
        add_block(number, block)
        found_by = {key for each in block for key in (*each.codes, name_key(each.name)) if key}
        rows = [(keys.hash(key), number) for key in found_by]
        database.executemany("INSERT INTO unsorted VALUES (?, ?)", rows)
        if table.summary.rows % _REPORTED_ROWS == 0:
            _log.info("read %s rows of the registry", f"{table.summary.rows:,}")
    add_block(_SUMMARY, table.summary)
    # SQLite sorts on disk. Inserting in order is far faster than inserting at random.
    database.execute("INSERT OR IGNORE INTO keys SELECT * FROM unsorted ORDER BY hash, block")
    database.commit()


def _remove_abandoned(registries: Path) -> None:
    """Remove the indexes of files that are gone. Nobody can read them, and they may be large."""
    for note in registries.glob("*/source"):
        with contextlib.suppress(OSError):
            if (source := note.read_bytes()) and not Path(os.fsdecode(source)).exists():
                shutil.rmtree(note.parent)
