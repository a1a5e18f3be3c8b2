"""All that the service keeps: the database, the keys, and the files."""

import secrets
import time
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sql

from kanhe._base.paths import home, private_directory
from kanhe.service import schema
from kanhe.service.database import insert, lock, open_database
from kanhe.service.keyring import Keyring

Row = sql.Row[Any]


class Store:
    """Processes and hosts that share a database must share `folder` and `keys` too."""

    def __init__(
        self, folder: Path | None = None, database: str | None = None, keys: Path | None = None
    ) -> None:
        self.folder = private_directory(folder or home() / "service")
        self.database = open_database(database, self.folder)
        # Keys and files go by the database's id, so that pointing the service at another database
        # can never sweep away this one's files, or rotate away its keys.
        with self.database.begin() as connection:
            lock(connection)
            set_setting(connection, "id", own := setting(connection, "id") or secrets.token_hex(6))
        self.files, self.key_file = (
            self.folder / f"files-{own}",
            keys or self.folder / f"keys-{own}.json",
        )
        with self.database.begin() as connection:
            lock(connection)
            new = connection.scalar(sql.select(schema.master_keys.c.id)) is None
            self.keys = Keyring(self.key_file, own, create=new)
            if new:
                connection.execute(schema.master_keys.insert().values(id=self.keys.newest))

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

    def record(self, actor: str, action: str, subject: str = "", detail: str = "") -> None:
        with self.database.begin() as connection:
            record(connection, actor, action, subject, detail)

    def drop_old_pages(self) -> None:
        """SQLite's log still holds what was deleted. PostgreSQL's goes with its next vacuum."""
        if self.database.dialect.name == "sqlite":
            self.rows(sql.text("PRAGMA wal_checkpoint(TRUNCATE)"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.dispose()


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
