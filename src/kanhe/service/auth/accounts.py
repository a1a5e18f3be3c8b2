"""Reviewers and admins: their passwords, their logins and their sessions."""

import functools
import re
import secrets
import threading
import time
import unicodedata
from typing import Literal, NamedTuple

import argon2

from kanhe._base.errors import KanheError, UsageError
from kanhe.service.storage.queries import accounts as stored
from kanhe.service.storage.store import Store

Role = Literal["reviewer", "admin"]

SESSION_SECONDS = 12 * 3600
_SHORTEST_PASSWORD = 12
THROTTLE_SECONDS = 900
# The failed logins allowed in that time: per name and address, per name, and per address.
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
    if not stored.add(store, check_name(name), role, _hash(password)):
        raise KanheError(f"there is already an account called {name}")
    store.record("operator", "added an account", name, role)


def set_password(store: Store, name: str, password: str) -> None:
    if not stored.set_password_hash(store, name, _hash(password)):
        raise KanheError(f"there is no account called {name}")
    store.record("operator", "set a password", name)


def remove_user(store: Store, name: str) -> None:
    if not stored.remove(store, name):
        raise KanheError(f"there is no account called {name}")
    store.record("operator", "removed an account", name)


def log_in(store: Store, name: str, password: str, address: str) -> str | None:
    """Return a session token, or None. An unknown name takes as long as a wrong password."""
    sources = [
        store.keys.hash("login", each)
        for each in (f"{name}\0{address}", f"{name}\0", f"\0{address}")
    ]
    # Counted before the password is tried, so that parallel guesses count too.
    attempts, now = stored.add_attempts(store, sources), time.time()
    for source, allowed in zip(sources, _ALLOWED, strict=True):
        if stored.count_attempts(store, source, now - THROTTLE_SECONDS) > allowed:
            stored.remove_attempts(store, attempts)
            raise Throttled
    user = stored.named(store, name) if _NAME.fullmatch(name) else None
    try:
        with _HASHING:
            _HASHER.verify(user.password_hash if user else _dummy_hash(), _normal(password))
    except argon2.exceptions.VerificationError:
        if user:  # An unknown name may be a password, typed in the wrong box.
            store.record(name, "failed to log in")
        return None
    stored.remove_attempts(store, attempts, sources[0])
    token = secrets.token_urlsafe(32)
    stored.add_session(store, name, store.keys.hash("session", token), now + SESSION_SECONDS)
    store.record(name, "logged in")
    return token


def user_of(store: Store, token: str) -> User | None:
    row = stored.of_session(store, store.keys.hash("session", token))
    return None if row is None else User(row.name, row.role, store.keys.hash("csrf", token).hex())


def log_out(store: Store, token: str) -> None:
    stored.remove_session(store, store.keys.hash("session", token))


def forget_expired(store: Store) -> None:
    stored.remove_expired(store, time.time() - THROTTLE_SECONDS)


def _hash(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise UsageError(f"a password needs at least {_SHORTEST_PASSWORD} characters")
    return _HASHER.hash(_normal(password))


def _normal(password: str) -> bytes:
    """A Chinese input method may type full-width letters."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@functools.cache
def _dummy_hash() -> str:
    """A dummy hash to verify for an unknown name, so that timing does not reveal names."""
    return _HASHER.hash(secrets.token_bytes(32))
