"""A backup of a running service, as of one moment, and restoring it.

A backup is a folder laid out like a service's own, with its tables in SQLite whatever the
database. Cases stay encrypted in it.
"""

import contextlib
import datetime
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
import sqlalchemy as sql

from kanhe._base.errors import InputError, KanheError, UsageError
from kanhe._base.files import atomic_file, sync_directory, write_file
from kanhe._base.formats import load_stored, pretty_json
from kanhe._base.outputs import prepare_output
from kanhe._base.paths import private_directory
from kanhe.service.storage import schema
from kanhe.service.storage.cases import find
from kanhe.service.storage.database import database_url, lock, no_time_limit, open_database, shown
from kanhe.service.storage.keyring import Keyring
from kanhe.service.storage.queries import blocks
from kanhe.service.storage.store import Store, default_key_file, files_folder, record, setting

_DESCRIPTION, _ROWS = "backup.json", 5000


class Backup(msgspec.Struct, frozen=True):
    format: Literal[1]
    store: str
    taken: datetime.datetime
    cases: int
    files: int
    incomplete: list[str]
    """Cases whose files the store had already lost."""


def back_up(store: Store, folder: Path, keys_to: Path | None, actor: str) -> Backup:
    """Back up every case acknowledged before the call. The folder appears only when complete."""
    if not keys_to and store.key_file.absolute().parent != store.folder.absolute():
        raise UsageError(
            "you keep the keys apart from the store, so say where their copy goes with --keys-to; "
            "without it, the backup cannot be read after the next rotation"
        )
    for path in filter(None, (folder, keys_to)):
        if os.path.lexists(path):
            raise KanheError(f"{path} exists; choose a new name")
        prepare_output(path)
    staged = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
    try:
        with no_time_limit(), _opened(database_url(None, staged)) as copy:
            with _snapshot(store) as (source, keys, taken), copy.begin() as target:
                _copy_tables(source, target)
            backup = Backup(1, store.id, taken, *_copy_case_files(store, copy, staged))
        _copy_files(store.folder / "models", staged / "models", "*.kanhe")
        write_file(keys_to or default_key_file(staged, store.id), keys)
        write_file(staged / _DESCRIPTION, pretty_json(backup))
        staged.rename(folder)
        sync_directory(folder.parent)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    store.record(actor, "backed up", "", str(backup.cases))
    return backup


def restore(
    source: Path,
    keys_from: Path | None,
    *,
    folder: Path,
    database: str | None,
    keys: Path | None,
    actor: str,
) -> Backup:
    """Restore into an empty database. Nothing in `folder` is removed, and `source` is only read."""
    backup = load_stored(source / _DESCRIPTION, Backup, "the backup's description")
    if not (keys_from := keys_from or default_key_file(source, backup.store)).exists():
        raise InputError(f"{keys_from} does not exist; give the backup's keys with --keys-from")
    saved_keys = Keyring(keys_from, backup.store, create=False)
    files = files_folder(source, backup.store)
    if (found := sum(1 for _ in files.glob("*/*"))) < backup.files:
        raise InputError(f"{source} is not whole: it has {found} of its {backup.files} files")
    url = database_url(database, private_directory(folder))
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch, no_time_limit():
        # Opening a copy brings a backup from an earlier kanhe up to date, and checks its keys.
        shutil.copyfile(shown(database_url(None, source)), shown(database_url(None, Path(scratch))))
        with (
            Store(Path(scratch), keys=keys_from, create=False) as saved,
            saved.database.connect() as tables,
            _opened(url) as engine,
            engine.begin() as target,
        ):
            lock(target)
            if setting(target, "id"):
                raise KanheError(
                    f"{shown(url)} already holds a store, and restoring would destroy it. Stop the "
                    "service, then move that database away or name an empty one"
                )
            saved_keys.merge_into(keys or default_key_file(folder, backup.store))
            _copy_files(files, files_folder(folder, backup.store), "*/*")
            _copy_files(source / "models", folder / "models", "*.kanhe")
            _copy_tables(tables, target)
            record(target, actor, "restored a backup", "", backup.taken.isoformat())
    return backup


@contextlib.contextmanager
def _opened(url: sql.URL) -> Iterator[sql.Engine]:
    engine = open_database(url, create=True)
    assert engine
    try:
        yield engine
    finally:
        engine.dispose()


@contextlib.contextmanager
def _snapshot(store: Store) -> Iterator[tuple[sql.Connection, bytes, datetime.datetime]]:
    """The tables as they are now, and the key file that opens them."""
    with store.database.connect() as source:
        with store.locked():  # A rotation changes the key file only under this lock.
            if source.dialect.name == "sqlite":
                source.exec_driver_sql("BEGIN")
            else:
                source.execution_options(isolation_level="REPEATABLE READ")
            store.keys.reload()
            store.newest_master(source)  # The first read starts the database's snapshot.
            keys, now = store.key_file.read_bytes(), datetime.datetime.now(datetime.UTC)
        yield source, keys, now.replace(microsecond=0)


def _copy_tables(source: sql.Connection, target: sql.Connection) -> None:
    for table in schema.METADATA.sorted_tables:
        rows = source.execute(table.select(), execution_options={"yield_per": _ROWS})
        for part in rows.mappings().partitions(_ROWS):
            target.execute(table.insert(), [dict(row) for row in part])
        counter = table.autoincrement_column
        if counter is not None and target.dialect.name == "postgresql":
            sequence = sql.func.pg_get_serial_sequence(table.name, counter.name)
            target.execute(sql.select(sql.func.setval(sequence, sql.func.max(counter))))


def _copy_case_files(store: Store, copy: sql.Engine, folder: Path) -> tuple[int, int, list[str]]:
    """Copy each case's files, and drop from the backup any case that was erased meanwhile.

    Files need no snapshot: they never change, and are on disk before their case's row.
    """
    count, incomplete, c = 0, [], schema.cases.c
    with copy.begin() as connection:
        for token in connection.scalars(sql.select(c.token)).all():
            copied = 0
            with contextlib.suppress(FileNotFoundError):
                while True:
                    name = Path(token[:2], f"{token}.{copied}")
                    _copy_file(store.files / name, files_folder(folder, store.id) / name)
                    copied += 1
            if not (case := find(store, c.token == token)):
                connection.execute(schema.cases.delete().where(c.token == token))
                record(connection, "backup", "erased", token)
                if not blocks.has_verdict(store, token):  # Retention keeps them; erasure does not.
                    blocks.withdraw_verdicts(connection, [token], "backup")
                for path in files_folder(folder, store.id).glob(f"{token[:2]}/{token}.*"):
                    path.unlink()
                continue
            count += copied
            if copied < (len(case.request.files) if case.readable else 1):
                incomplete.append(token)
        total = connection.execute(sql.select(sql.func.count(c.id))).scalar_one()
    return total, count, incomplete


def _copy_files(source: Path, target: Path, pattern: str) -> None:
    for path in source.glob(pattern):
        _copy_file(path, target / path.relative_to(source))


def _copy_file(source: Path, target: Path) -> None:
    with source.open("rb") as original:
        if not target.parent.exists():
            for parent in private_directory(target.parent).parents[:2]:
                sync_directory(parent)
        with atomic_file(target) as copy:
            shutil.copyfileobj(original, copy)
