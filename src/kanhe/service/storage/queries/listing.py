"""Lists of cases, for the API and for the export of verdicts."""

from collections.abc import Iterator

from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.schema import cases
from kanhe.service.storage.store import Store

_c = cases.c
_LABELLED = (_c.review == "decided", _c.verdict != "unsure")


def newest(
    store: Store, count: int, *, before: int | None, merchant: str, decision: str, review: str
) -> list[StoredCase]:
    """Those with an id below `before`. An empty filter matches every case."""
    wanted = {
        _c.decision: decision,
        _c.review: review,
        _c.merchant: merchant and store.keys.merchant_hash(merchant),
    }
    query = cases.select().where(*(column == value for column, value in wanted.items() if value))
    query = query if before is None else query.where(_c.id < before)
    return [StoredCase(store, row) for row in store.rows(query.order_by(_c.id.desc()).limit(count))]


def labelled(store: Store) -> Iterator[StoredCase]:
    """The cases that a reviewer has called genuine or forged."""
    last, batch = 0, cases.select().where(*_LABELLED).order_by(_c.id).limit(100)
    while rows := store.rows(batch.where(_c.id > last)):
        yield from (StoredCase(store, row) for row in rows)
        last = rows[-1].id


def count_labelled(store: Store) -> int:
    return store.count(cases, *_LABELLED)
