"""The digests and scopes of API keys."""

import time

from sqlalchemy.exc import IntegrityError

from kanhe.service.storage.schema import api_keys
from kanhe.service.storage.store import Row, Store

_key = api_keys.c


def add(store: Store, name: str, digest: bytes, scopes: str) -> bool:
    """False if the name is taken."""
    try:
        store.rows(
            api_keys.insert().values(name=name, digest=digest, scopes=scopes, created=time.time())
        )
    except IntegrityError:
        return False
    return True


def remove(store: Store, name: str) -> bool:
    return bool(store.rows(api_keys.delete().where(_key.name == name).returning(_key.name)))


def with_digest(store: Store, digest: bytes) -> Row | None:
    return store.row(api_keys.select().where(_key.digest == digest))


def every(store: Store) -> list[Row]:
    return store.rows(api_keys.select().order_by(_key.name))
