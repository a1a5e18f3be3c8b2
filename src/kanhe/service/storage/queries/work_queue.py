"""Cases that wait to be assessed. `due` is when a worker may next take one."""

import time
from typing import NamedTuple

import sqlalchemy as sql

from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.records import Result
from kanhe.service.storage.schema import cases
from kanhe.service.storage.store import Connection, Store

_c = cases.c


class Outcome(NamedTuple):
    """The parts of an assessment that are stored unencrypted, for filters and statistics."""

    decision: str
    risk: float | None
    model: str | None
    policy: str
    tags: str
    review: str | None
    priority: float
    sampled: bool
    shadow_model: str | None = None
    shadow_decision: str | None = None
    shadow_risk: float | None = None


def length(store: Store) -> int:
    return store.count(cases, _c.due > 0)


def take(store: Store, seconds: float) -> StoredCase | None:
    """The case that has waited longest. No other worker gets it for `seconds`."""
    now = time.time()
    oldest = sql.select(_c.id).where(_c.due <= now).order_by(_c.due).limit(1)
    if not store.row(oldest):  # Read first, so that an empty queue takes no SQLite write lock.
        return None
    store.check_keys()  # With the wrong keys, leave it to another host.
    chosen = oldest.with_for_update(skip_locked=True).scalar_subquery()
    taken = cases.update().where(_c.id == chosen).values(due=now + seconds)
    row = store.row(taken.returning(cases))
    return None if row is None else StoredCase(store, row)


def postpone(store: Store, case_id: int, seconds: float) -> None:
    store.rows(_waiting(case_id).values(due=time.time() + seconds))


def complete(connection: Connection, case: StoredCase, result: Result, outcome: Outcome) -> bool:
    """False if another worker was first, or the case has been erased."""
    done = _waiting(case.id).values(due=None, sealed_result=case.sealed(result))
    return bool(connection.execute(done.values(outcome._asdict())).rowcount)


def _waiting(case_id: int) -> sql.Update:
    return cases.update().where(_c.id == case_id, _c.due.is_not(None))
