"""Webhook notices that have not been delivered yet."""

import secrets
import time

from kanhe.service.storage.schema import deliveries
from kanhe.service.storage.store import Connection, Row, Store

_d = deliveries.c


def add(connection: Connection, case_id: int, event: str) -> None:
    """Call it in the transaction that makes the event true, so that no notice is lost."""
    notice = {"id": secrets.token_hex(16), "case_id": case_id, "event": event}
    connection.execute(deliveries.insert().values(attempts=0, due=time.time(), **notice))


def due(store: Store) -> list[Row]:
    return store.rows(deliveries.select().where(_d.due <= time.time()).order_by(_d.due).limit(100))


def take(store: Store, notice: Row, seconds: float) -> bool:
    """Count an attempt, and hold the notice for `seconds`. False if another process has it."""
    this = deliveries.update().where(_d.id == notice.id, _d.attempts == notice.attempts)
    held = this.values(attempts=_d.attempts + 1, due=time.time() + seconds)
    return bool(store.rows(held.returning(_d.id)))


def postpone(store: Store, notice: Row, seconds: float) -> None:
    store.rows(deliveries.update().where(_d.id == notice.id).values(due=time.time() + seconds))


def remove(store: Store, notice: Row) -> None:
    store.rows(deliveries.delete().where(_d.id == notice.id))


def count(store: Store) -> int:
    return store.count(deliveries)
