"""Removing cases for good: a merchant's on request, and old ones by the retention period."""

import contextlib
import random
import time

import sqlalchemy as sql

from kanhe.features.cache import forget
from kanhe.service.cases import StoredCase, file_path, merchant_hash
from kanhe.service.database import lock
from kanhe.service.schema import cases
from kanhe.service.store import Store, record

_BATCH, _ORPHAN_SECONDS = 200, 3600


def erase_merchant(store: Store, merchant: str, actor: str) -> int:
    return _erase(store, cases.c.merchant == merchant_hash(store, merchant), actor)


def erase_case(store: Store, token: str, actor: str) -> int:
    return _erase(store, cases.c.token == token, actor)


def erase_older_than(store: Store, days: float) -> int:
    return _erase(store, cases.c.created < time.time() - days * 86400, "retention")


def sweep_some_orphans(store: Store) -> None:
    """A crash can leave a file whose case was never stored, or is gone. Its key is gone with it."""
    for shard in random.sample(shards := list(store.files.glob("*")), min(1, len(shards))):
        for path in shard.iterdir():
            with contextlib.suppress(FileNotFoundError):
                old = path.stat().st_mtime < time.time() - _ORPHAN_SECONDS
                if old and not store.count(cases, cases.c.token == path.stem):
                    path.unlink()


def _erase(store: Store, which: sql.ColumnElement[bool], actor: str) -> int:
    """The row holds the case's key, so once it is gone the files cannot be read. Marks, links and
    notices go with it."""
    count = 0
    while found := [
        StoredCase(store, row) for row in store.rows(cases.select().where(which).limit(_BATCH))
    ]:
        for file in (file for case in found for file in case.request.files):
            forget(file.content_key)
        with store.database.begin() as connection:
            lock(connection)
            connection.execute(cases.delete().where(cases.c.id.in_([case.id for case in found])))
            for case in found:
                record(connection, actor, "erased", case.token)
        for case in found:
            for number in range(len(case.request.files)):
                file_path(store, case.token, number).unlink(missing_ok=True)
        count += len(found)
    if count:
        store.drop_old_pages()
    return count
