"""Removing cases for good: a merchant's on request, and old ones by the retention period.

None of it needs to open a case, so a damaged one is erased like any other.
"""

import contextlib
import logging
import random
import time
from collections.abc import Callable

import sqlalchemy as sql

from kanhe._base.files import PARTIAL_SUFFIX
from kanhe.documents.limits import MAX_FILES
from kanhe.features.pipeline.cache import forget
from kanhe.service.storage.cases import StoredCase, file_path
from kanhe.service.storage.queries import blocks
from kanhe.service.storage.schema import cases, trail
from kanhe.service.storage.store import Connection, Store, record

_log = logging.getLogger(__name__)
_BATCH, _SETTLED_SECONDS = 200, 3600


def erase_merchant(store: Store, merchant: str, actor: str) -> int:
    # A case that could not be opened at the upgrade still has the hash of the id as it was typed.
    hashes = (store.keys.merchant_hash(merchant), store.keys.hash("merchant", merchant.strip()))
    return _erase(
        store,
        cases.c.merchant.in_(hashes),
        actor,
        lambda connection: blocks.withdraw_merchant(connection, hashes, actor),
    )


def erase_case(store: Store, token: str, actor: str) -> int:
    return _erase(
        store,
        cases.c.token == token,
        actor,
        lambda connection: blocks.withdraw_verdicts(connection, [token], actor),
    )


def erase_older_than(store: Store, days: float) -> int:
    """The block lists keep their entries, or a forger would only have to wait."""
    return _erase(store, cases.c.created < time.time() - days * 86400, "retention")


def sweep_some_leftovers(store: Store) -> None:
    """Remove what a crash left behind: half-written files, and those of an erased case.

    Any other file stays. The database may be an old copy, and the right one may still be found.
    """
    unknown = 0
    for shard in random.sample(shards := list(store.files.glob("*/")), min(1, len(shards))):
        for path in shard.iterdir():
            with contextlib.suppress(FileNotFoundError):
                recent = path.stat().st_mtime > time.time() - _SETTLED_SECONDS
                if recent or store.count(cases, cases.c.token == path.stem):
                    continue
                erased = (trail.c.subject == path.stem, trail.c.action == "erased")
                if path.suffix == PARTIAL_SUFFIX or store.count(trail, *erased):
                    path.unlink()
                else:
                    unknown += 1
        if unknown:
            _log.warning(
                "%d files in %s belong to no case, and were kept. A crash during an upload leaves "
                "a few; many mean that the database is older than the files",
                *(unknown, shard),
            )


def _erase(
    store: Store,
    which: sql.ColumnElement[bool],
    actor: str,
    unblock: Callable[[Connection], int] | None = None,
) -> int:
    """Delete the matching cases, with their marks, links and pending webhooks.

    The row holds the case's key, so once it is gone the files cannot be read. `unblock` runs last,
    when no verdict can be added any more, and also if retention has already removed the cases.
    """
    count = 0
    while found := [
        StoredCase(store, row) for row in store.rows(cases.select().where(which).limit(_BATCH))
    ]:
        for file in (file for case in found if case.readable for file in case.request.files):
            forget(file.content_key)
        with store.locked() as connection:
            connection.execute(cases.delete().where(cases.c.id.in_([case.id for case in found])))
            for case in found:
                record(connection, actor, "erased", case.token)
        for case in found:
            for number in range(MAX_FILES):
                file_path(store, case.token, number).unlink(missing_ok=True)
        count += len(found)
    unblocked = 0
    if unblock:
        with store.locked() as connection:
            unblocked = unblock(connection)
    if count or unblocked:
        store.drop_old_pages()
    return count
