"""A stored case: taking one in, and opening it again."""

import secrets
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from kanhe._base.errors import KanheError
from kanhe._base.files import sync_directory, write_file
from kanhe._base.formats import decode_stored
from kanhe._base.paths import private_directory
from kanhe._base.seal import Seal, new_key
from kanhe.service.records import Request, Result, Verdict
from kanhe.service.schema import cases, master_keys
from kanhe.service.store import Row, Store, record

T = TypeVar("T")


class KeyReused(KanheError):
    """The idempotency key belongs to another request."""


class StoredCase:
    def __init__(self, store: Store, row: Row) -> None:
        self._store, self.row, self.id, self.token = store, row, row.id, row.token

    @cached_property
    def seal(self) -> Seal:
        return Seal(self._store.keys.master(self.row.key_id).open(self.row.wrapped_key, self.token))

    @cached_property
    def request(self) -> Request:
        return self._opened(self.row.sealed_request, Request)

    @cached_property
    def result(self) -> Result | None:
        return self._opened(self.row.sealed_result, Result) if self.row.sealed_result else None

    @cached_property
    def verdict(self) -> Verdict | None:
        return self._opened(self.row.sealed_verdict, Verdict) if self.row.sealed_verdict else None

    def sealed(self, part: Result | Verdict) -> bytes:
        return _sealed(self.seal, part)

    def file(self, number: int) -> bytes:
        return self.seal.open(file_path(self._store, self.token, number).read_bytes(), str(number))

    def _opened(self, sealed: bytes, kind: type[T]) -> T:
        return decode_stored(self.seal.open(sealed, kind.__name__), kind, f"the case {self.token}")


def find(store: Store, *conditions: sql.ColumnElement[bool]) -> StoredCase | None:
    row = store.row(cases.select().where(*conditions))
    return None if row is None else StoredCase(store, row)


def file_path(store: Store, token: str, number: int | str) -> Path:
    return store.files / token[:2] / f"{token}.{number}"


def accept(
    store: Store, request: Request, contents: Sequence[bytes], actor: str, idempotency: str | None
) -> StoredCase:
    """When this returns, the case is on disk. A repeat gives the case that it first made."""
    # A retry may come the next day, so the date is not part of what must be the same.
    facts = (request.files, request.submission, request.merchant, request.declared)
    fingerprint = store.keys.hash("request", msgspec.json.encode(facts).decode())
    repeat = store.keys.hash("idempotency", idempotency) if idempotency else None
    while not (case := repeat and find(store, cases.c.idempotency == repeat)):
        if case := _insert(
            store, request, contents, actor, idempotency=repeat, fingerprint=fingerprint
        ):
            break
    assert isinstance(case, StoredCase)
    if case.row.fingerprint != fingerprint:
        raise KeyReused("this Idempotency-Key was used for other files or values")
    return case


def merchant_hash(store: Store, merchant: str) -> bytes:
    return store.keys.hash("merchant", merchant.strip())


def _insert(
    store: Store, request: Request, contents: Sequence[bytes], actor: str, **columns: bytes | None
) -> StoredCase | None:
    """None if a twin request or a rotation of the key came first."""
    token, seal, now = secrets.token_hex(16), Seal(new_key()), time.time()
    paths = [file_path(store, token, number) for number in range(len(contents))]
    if not (shard := paths[0].parent).exists():
        for parent in private_directory(shard).parents[:2]:
            sync_directory(parent)
    try:
        for number, (path, data) in enumerate(zip(paths, contents, strict=True)):
            write_file(path, seal.close(data, str(number)))
        key_id = store.rows(sql.select(sql.func.max(master_keys.c.id)))[0][0]
        new = cases.insert().values(
            token=token,
            created=now,
            due=now,
            key_id=key_id,
            wrapped_key=store.keys.master(key_id).close(seal.key, token),
            sealed_request=_sealed(seal, request),
            merchant=merchant_hash(store, request.merchant) if request.merchant else None,
            **columns,
        )
        with store.database.begin() as connection:
            row = connection.execute(new.returning(cases)).one()
            record(connection, actor, "submitted", token)
    except (IntegrityError, KanheError) as error:
        for path in paths:
            path.unlink(missing_ok=True)
        if isinstance(error, KanheError):
            raise
        return None
    return StoredCase(store, row)


def _sealed(seal: Seal, part: Request | Result | Verdict) -> bytes:
    return seal.close(msgspec.json.encode(part), type(part).__name__)
