"""All that the service keeps: the database, the keys, and the files."""

import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sql

from kanhe._base.cipher import Cipher
from kanhe._base.errors import KanheError
from kanhe._base.paths import home, private_directory
from kanhe.service.storage import schema
from kanhe.service.storage.database import (
    database_url,
    insert,
    lock,
    no_time_limit,
    open_database,
    shown,
)
from kanhe.service.storage.keyring import Keyring, proof_of
from kanhe.service.storage.outages import CANNOT_WRITE, NO_SPACE, StoreUnavailable
from kanhe.service.storage.upgrading import finish_upgrade

Row = sql.Row[Any]
Connection = sql.Connection
_RESERVE = 64 << 20


class Store:
    """Processes and hosts that share a database must share `folder` and `keys` too."""

    def __init__(
        self,
        folder: Path | None = None,
        database: str | None = None,
        keys: Path | None = None,
        *,
        create: bool = True,
    ) -> None:
        """Opening checks the keys. Unless `create` is on, the store must exist."""
        self.folder = folder or default_folder()
        url = database_url(database, self.folder)
        self.place = f"the database {shown(url)}, with files in {self.folder}"
        if create and not database:
            _refuse_a_second_store(self.folder, keys, Path(shown(url)))
        if create:
            private_directory(self.folder)
        engine = open_database(url, create=create)
        if not (engine and (create or _holds_a_store(engine))):
            raise KanheError(
                f"there is no store in {shown(url)}. Name the service's own with --database and "
                "--folder, or with KANHE_DATABASE_URL and KANHE_HOME"
            )
        self.database = engine
        with no_time_limit():
            self._open_keys(keys)

    def rows(self, query: sql.Executable) -> list[Row]:
        """Runs `query` in a transaction of its own."""
        with self.database.begin() as connection:
            result = connection.execute(query)
            return list(result) if result.returns_rows else []

    def row(self, query: sql.Executable) -> Row | None:
        return next(iter(self.rows(query)), None)

    def count(self, table: sql.Table, *conditions: sql.ColumnElement[bool]) -> int:
        return int(
            self.rows(sql.select(sql.func.count()).select_from(table).where(*conditions))[0][0]
        )

    @contextlib.contextmanager
    def locked(self) -> Iterator[Connection]:
        """A transaction that holds the store's global lock, across all processes."""
        with self.database.begin() as connection:
            lock(connection)
            yield connection

    def setting(self, name: str) -> str:
        with self.database.connect() as connection:
            return setting(connection, name)

    def record(self, actor: str, action: str, subject: str = "", detail: str = "") -> None:
        with self.database.begin() as connection:
            record(connection, actor, action, subject, detail)

    def newest_master(self, connection: sql.Connection) -> tuple[int, Cipher]:
        """The key for new cases, and its number. Raises unless the key file holds that very key."""
        table = schema.master_keys
        row = connection.execute(table.select().order_by(table.c.id.desc()).limit(1)).one()
        return row.id, self.keys.master(row.id, row.proof)

    def check_keys(self) -> None:
        with self.database.connect() as connection:
            self.newest_master(connection)

    def check_space(self, needed: int = 0) -> None:
        """Uploads stop before the disk is full, as finishing and erasing cases take space too."""
        folders = {self.folder}
        if self.database.dialect.name == "sqlite":
            folders.add(Path(shown(self.database.url)).parent)
        for folder in folders:
            if not os.access(folder, os.W_OK):
                raise StoreUnavailable(CANNOT_WRITE, str(folder))
            disk = shutil.disk_usage(folder)
            if disk.free < needed + min(_RESERVE, disk.total // 20):
                raise StoreUnavailable(NO_SPACE, f"{folder} has {disk.free >> 10:,} KiB free")

    def drop_old_pages(self) -> None:
        """Clear deleted data from SQLite's log. PostgreSQL keeps it until its next vacuum."""
        if self.database.dialect.name == "sqlite":
            self.rows(sql.text("PRAGMA wal_checkpoint(TRUNCATE)"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.dispose()

    def _open_keys(self, keys: Path | None) -> None:
        # The key file and the files' folder are named after the database's id, so that pointing the
        # service at another database can never erase this one's files, or rotate away its keys.
        with self.locked() as connection:
            if not (own := setting(connection, "id")):
                set_setting(connection, "id", own := secrets.token_hex(6))
        self.id, self.files = own, files_folder(self.folder, own)
        self.key_file = keys or default_key_file(self.folder, own)
        with self.locked() as connection:
            self.is_new = connection.scalar(sql.select(schema.master_keys.c.id)) is None
            self.keys = Keyring(self.key_file, own, create=self.is_new)
            if self.is_new:
                number = self.keys.newest
                first = {"id": number, "proof": proof_of(self.keys.master(number))}
                connection.execute(schema.master_keys.insert().values(first))
            finish_upgrade(connection, self.keys)
            self.newest_master(connection)


def default_folder() -> Path:
    return home() / "service"


def files_folder(folder: Path, store_id: str) -> Path:
    return folder / f"files-{store_id}"


def default_key_file(folder: Path, store_id: str) -> Path:
    return folder / f"keys-{store_id}.json"


def record(
    connection: sql.Connection, actor: str, action: str, subject: str = "", detail: str = ""
) -> None:
    """Add to the audit trail. It outlives erasure, so it must name no merchant."""
    entry = {"actor": actor, "action": action, "subject": subject, "detail": detail}
    connection.execute(schema.trail.insert().values(at=time.time(), **entry))


def setting(connection: sql.Connection, name: str) -> str:
    table = schema.settings
    return connection.scalar(sql.select(table.c.value).where(table.c.name == name)) or ""


def set_setting(connection: sql.Connection, name: str, value: str) -> None:
    new = insert(connection, schema.settings).values(name=name, value=value)
    connection.execute(new.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def _holds_a_store(engine: sql.Engine) -> bool:
    """A restore that failed leaves tables, and no store in them."""
    with engine.connect() as connection:
        return bool(setting(connection, "id"))


def _refuse_a_second_store(folder: Path, keys: Path | None, default: Path) -> None:
    leftovers = [*folder.glob("keys-*.json"), *folder.glob("files-*"), *filter(None, [keys])]
    if (leftover := next(filter(Path.exists, leftovers), None)) and not default.exists():
        raise KanheError(
            f"{leftover} belongs to a store whose database is not {default}. Name that database "
            "with --database or KANHE_DATABASE_URL, or restore a backup. For a new store, choose "
            "another --folder"
        )
