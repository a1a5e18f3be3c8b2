"""Accounts, their sessions, and attempts to log in."""

import time
from collections.abc import Sequence

import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from kanhe.service.storage.schema import login_attempts, sessions, users
from kanhe.service.storage.store import Row, Store

_attempt = login_attempts.c


def add(store: Store, name: str, role: str, password_hash: str) -> bool:
    """False if the name is taken."""
    try:
        store.rows(users.insert().values(name=name, role=role, password_hash=password_hash))
    except IntegrityError:
        return False
    return True


def set_password_hash(store: Store, name: str, password_hash: str) -> bool:
    return _change(store, name, users.update().values(password_hash=password_hash))


def remove(store: Store, name: str) -> bool:
    return _change(store, name, users.delete())


def named(store: Store, name: str) -> Row | None:
    return store.row(users.select().where(users.c.name == name))


def every(store: Store) -> list[Row]:
    return store.rows(sql.select(users.c.name, users.c.role).order_by(users.c.name))


def add_session(store: Store, name: str, digest: bytes, expires: float) -> None:
    store.rows(sessions.insert().values(user_name=name, digest=digest, expires=expires))


def of_session(store: Store, digest: bytes) -> Row | None:
    live = (sessions.c.digest == digest, sessions.c.expires > time.time())
    return store.row(sql.select(users.c.name, users.c.role).join(sessions).where(*live))


def remove_session(store: Store, digest: bytes) -> None:
    store.rows(sessions.delete().where(sessions.c.digest == digest))


def add_attempts(store: Store, sources: Sequence[bytes]) -> list[int]:
    """One for each source. Gives their ids."""
    new = login_attempts.insert().values([{"source": each, "at": time.time()} for each in sources])
    return [row.id for row in store.rows(new.returning(_attempt.id))]


def count_attempts(store: Store, source: bytes, since: float) -> int:
    return store.count(login_attempts, _attempt.source == source, _attempt.at > since)


def remove_attempts(store: Store, ids: Sequence[int], *sources: bytes) -> None:
    store.rows(login_attempts.delete().where(_attempt.id.in_(ids) | _attempt.source.in_(sources)))


def remove_expired(store: Store, attempts_before: float) -> None:
    store.rows(sessions.delete().where(sessions.c.expires < time.time()))
    store.rows(login_attempts.delete().where(_attempt.at < attempts_before))


def _change(store: Store, name: str, change: sql.Update | sql.Delete) -> bool:
    """It also ends the account's sessions. False if there is no such account."""
    changed = store.rows(change.where(users.c.name == name).returning(users.c.name))
    store.rows(sessions.delete().where(sessions.c.user_name == name))
    return bool(changed)
