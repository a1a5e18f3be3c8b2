"""Reading the audit trail. `Store.record` writes it."""

from collections.abc import Iterator

from kanhe.service.storage.schema import trail
from kanhe.service.storage.store import Row, Store

_entry = trail.c


def every(store: Store) -> Iterator[Row]:
    """The oldest comes first."""
    last, batch = 0, trail.select().order_by(_entry.id).limit(1000)
    while rows := store.rows(batch.where(_entry.id > last)):
        yield from rows
        last = rows[-1].id


def page(store: Store, before: int, size: int) -> list[Row]:
    """The newest entries with an id below `before`, or of all if that is 0."""
    newest = trail.select().order_by(_entry.id.desc()).limit(size)
    return store.rows(newest.where(_entry.id < before) if before else newest)


def of_case(store: Store, token: str) -> list[Row]:
    """A case's latest entries, without the frequent "saw a picture" ones."""
    notable = trail.select().where(_entry.subject == token, _entry.action != "saw a picture")
    return store.rows(notable.order_by(_entry.id.desc()).limit(12))
