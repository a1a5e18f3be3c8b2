"""API keys. They are long and random, so storing a fast hash of them is enough."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from kanhe._base.errors import KanheError, UsageError
from kanhe.service.auth.accounts import check_name
from kanhe.service.storage.queries import api_keys as stored
from kanhe.service.storage.store import Store

Scope = Literal["assess", "read", "read_any", "erase", "block", "metrics"]


class Caller(NamedTuple):
    name: str
    scopes: frozenset[str]

    @property
    def actor(self) -> str:
        return f"key:{self.name}"


def create(store: Store, name: str, scopes: Iterable[str]) -> str:
    """Create a key and return it. Only its hash is stored, so it cannot be shown again."""
    if unknown := (wanted := set(scopes)) - set(get_args(Scope)):
        raise UsageError(f"{min(unknown)!r} is not a scope; use {', '.join(get_args(Scope))}")
    key = f"kanhe_{secrets.token_urlsafe(32)}"
    if not stored.add(store, check_name(name), _digest(key), listed := " ".join(sorted(wanted))):
        raise KanheError(f"there is already a key called {name}")
    store.record("operator", "created a key", name, listed)
    return key


def revoke(store: Store, name: str) -> None:
    if not stored.remove(store, name):
        raise KanheError(f"there is no key called {name}")
    store.record("operator", "revoked a key", name)


def caller_of(store: Store, key: str) -> Caller | None:
    row = stored.with_digest(store, _digest(key))
    return None if row is None else Caller(row.name, frozenset(row.scopes.split()))


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
