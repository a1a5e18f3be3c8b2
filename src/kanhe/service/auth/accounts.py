"""Reviewers and admins: their passwords, their logins and their sessions."""

import functools
import re
import secrets
import threading
import time
import unicodedata
from typing import Literal, NamedTuple

import argon2
import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from kanhe._base.errors import KanheError, UsageError
from kanhe.service.storage.schema import login_attempts, sessions, users
from kanhe.service.storage.store import Store

Role = Literal["reviewer", "admin"]

SESSION_SECONDS = 12 * 3600
_SHORTEST_PASSWORD = 12
THROTTLE_SECONDS = 900
# Failures that are allowed in that time: for a name from an address, a name, and an address.
_ALLOWED = (5, 25, 50)
_NAME = re.compile(r"\w[\w.@-]{0,63}")
_HASHER, _HASHING = argon2.PasswordHasher(), threading.Semaphore(2)  # Each takes 64 MiB.


class Throttled(KanheError):
    """Too many wrong passwords."""


class User(NamedTuple):
    name: str
    role: Role
    csrf: str


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or name in ("operator", "retention"):
        raise UsageError(
            "a name has up to 64 letters, digits or . _ @ -, and is not a reserved one"
        )
    return name


def add_user(store: Store, name: str, role: Role, password: str) -> None:
    try:
        store.rows(
            users.insert().values(name=check_name(name), role=role, password_hash=_hash(password))
        )
    except IntegrityError:
        raise KanheError(f"there is already an account called {name}") from None
    store.record("operator", "added an account", name, role)


def set_password(store: Store, name: str, password: str) -> None:
    _change(store, name, users.update().values(password_hash=_hash(password)), "set a password")


def remove_user(store: Store, name: str) -> None:
    _change(store, name, users.delete(), "removed an account")


def log_in(store: Store, name: str, password: str, address: str) -> str | None:
    """A new session's token. An unknown name takes as long as a wrong password."""
    sources = [
        store.keys.hash("login", each)
        for each in (f"{name}\0{address}", f"{name}\0", f"\0{address}")
    ]
    a, now = login_attempts.c, time.time()
    # Counted before the password is tried, so that parallel guesses count too.
    counted = store.rows(
        login_attempts.insert().values([{"source": s, "at": now} for s in sources]).returning(a.id)
    )
    this = a.id.in_([row.id for row in counted])
    for source, allowed in zip(sources, _ALLOWED, strict=True):
        if store.count(login_attempts, a.source == source, a.at > now - THROTTLE_SECONDS) > allowed:
            store.rows(login_attempts.delete().where(this))
            raise Throttled
    user = store.row(users.select().where(users.c.name == name)) if _NAME.fullmatch(name) else None
    try:
        with _HASHING:
            _HASHER.verify(user.password_hash if user else _nobody(), _normal(password))
    except argon2.exceptions.VerificationError:
        if user:  # An unknown name may be a password, typed in the wrong box.
            store.record(name, "failed to log in")
        return None
    store.rows(login_attempts.delete().where(this | (a.source == sources[0])))
    token = secrets.token_urlsafe(32)
    session = {"digest": store.keys.hash("session", token), "expires": now + SESSION_SECONDS}
    store.rows(sessions.insert().values(user_name=name, **session))
    store.record(name, "logged in")
    return token


def user_of(store: Store, token: str) -> User | None:
    live = (
        sessions.c.digest == store.keys.hash("session", token),
        sessions.c.expires > time.time(),
    )
    row = store.row(sql.select(users.c.name, users.c.role).join(sessions).where(*live))
    return None if row is None else User(row.name, row.role, store.keys.hash("csrf", token).hex())


def log_out(store: Store, token: str) -> None:
    store.rows(sessions.delete().where(sessions.c.digest == store.keys.hash("session", token)))


def forget_expired(store: Store) -> None:
    store.rows(sessions.delete().where(sessions.c.expires < time.time()))
    store.rows(login_attempts.delete().where(login_attempts.c.at < time.time() - THROTTLE_SECONDS))


def _change(store: Store, name: str, change: sql.Update | sql.Delete, action: str) -> None:
    if not store.rows(change.where(users.c.name == name).returning(users.c.name)):
        raise KanheError(f"there is no account called {name}")
    store.rows(sessions.delete().where(sessions.c.user_name == name))
    store.record("operator", action, name)


def _hash(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise UsageError(f"a password needs at least {_SHORTEST_PASSWORD} characters")
    return _HASHER.hash(_normal(password))


def _normal(password: str) -> bytes:
    """A Chinese input method may type full-width letters."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@functools.cache
def _nobody() -> str:
    return _HASHER.hash(secrets.token_bytes(32))
