"""Storing a new case encrypted, and decrypting a stored one."""

import contextlib
import secrets
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
import sqlalchemy as sql

from kanhe._base.cipher import Cipher, new_key
from kanhe._base.errors import KanheError
from kanhe._base.files import sync_directory, write_file
from kanhe._base.formats import decode_stored
from kanhe._base.paths import private_directory
from kanhe.assessment.reuse import Fingerprint
from kanhe.service.storage.outages import CANNOT_WRITE, StoreUnavailable
from kanhe.service.storage.records import Fingerprints, Request, Result, Verdict
from kanhe.service.storage.schema import cases
from kanhe.service.storage.store import Row, Store, record

T = TypeVar("T")


class KeyReused(KanheError):
    """The idempotency key belongs to another request."""


class UnreadableCase(KanheError):
    """The case is damaged, or is encrypted under a key that the key file does not hold."""


class StoredCase:
    def __init__(self, store: Store, row: Row) -> None:
        self._store, self.row, self.id, self.token = store, row, row.id, row.token

    @cached_property
    def readable(self) -> bool:
        """Whether it decrypts. Check this in loops, so that one bad case cannot stop the rest."""
        with contextlib.suppress(UnreadableCase):
            return bool(self.request) | bool(self.result) | bool(self.verdict)
        return False

    @cached_property
    def cipher(self) -> Cipher:
        row = self.row
        with self._opening():
            return Cipher(self._store.keys.master(row.key_id).decrypt(row.wrapped_key, self.token))

    @cached_property
    def request(self) -> Request:
        return self._opened(self.row.sealed_request, Request)

    @cached_property
    def result(self) -> Result | None:
        return self._opened(self.row.sealed_result, Result) if self.row.sealed_result else None

    @cached_property
    def verdict(self) -> Verdict | None:
        return self._opened(self.row.sealed_verdict, Verdict) if self.row.sealed_verdict else None

    def fingerprints(self) -> list[Fingerprint]:
        """Quicker than `result`. Empty if it has no result, or cannot be opened."""
        with contextlib.suppress(UnreadableCase):
            if sealed := self.row.sealed_result:
                return self._opened(sealed, Fingerprints, Result).fingerprints
        return []

    def sealed(self, part: Result | Verdict) -> bytes:
        return _sealed(self.cipher, part)

    def file(self, number: int) -> bytes:
        cipher, path = self.cipher, file_path(self._store, self.token, number)
        with self._opening():
            return cipher.decrypt(path.read_bytes(), str(number))

    def _opened(self, sealed: bytes, kind: type[T], stored_as: type | None = None) -> T:
        cipher = self.cipher
        with self._opening():
            return decode_stored(cipher.decrypt(sealed, (stored_as or kind).__name__), kind, "it")

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except (KanheError, FileNotFoundError) as error:
            cause = error if isinstance(error, KanheError) else "one of its files is missing"
            raise UnreadableCase(f"the case {self.token} cannot be opened: {cause}") from None


def find(store: Store, *conditions: sql.ColumnElement[bool]) -> StoredCase | None:
    row = store.row(cases.select().where(*conditions))
    return None if row is None else StoredCase(store, row)


def with_token(store: Store, token: str) -> StoredCase | None:
    return find(store, cases.c.token == token)


def with_id(store: Store, case_id: int) -> StoredCase | None:
    return find(store, cases.c.id == case_id)


def file_path(store: Store, token: str, number: int | str) -> Path:
    return store.files / token[:2] / f"{token}.{number}"


def accept(
    store: Store, request: Request, contents: Sequence[bytes], actor: str, idempotency: str | None
) -> StoredCase:
    """Store a case durably. A repeat with the same idempotency key returns the first case."""
    # A retry may come the next day, so the date is not part of what must be the same.
    facts = (request.files, request.submission, request.merchant, request.declared)
    fingerprint = store.keys.hash("request", msgspec.json.encode(facts).decode())
    repeat = None
    if idempotency:
        repeat = store.keys.for_caller(actor, store.keys.hash("idempotency", idempotency))
    case = find(store, cases.c.idempotency == repeat) if repeat else None
    case = case or _insert(store, request, contents, actor, repeat, fingerprint)
    if case.row.fingerprint != fingerprint:
        raise KeyReused("this Idempotency-Key was used for other files or values")
    return case


def _insert(
    store: Store,
    request: Request,
    contents: Sequence[bytes],
    actor: str,
    repeat: bytes | None,
    fingerprint: bytes,
) -> StoredCase:
    """The new case, or the case of a concurrent request with the same idempotency key."""
    token, cipher, now = secrets.token_hex(16), Cipher(new_key()), time.time()
    paths = [file_path(store, token, number) for number in range(len(contents))]
    with contextlib.ExitStack() as undo:
        undo.callback(_remove, paths)
        _write_files(
            store, paths, [cipher.encrypt(data, str(n)) for n, data in enumerate(contents)]
        )
        # The lock keeps out a duplicate request and a key rotation.
        with store.locked() as connection:
            earlier = cases.select().where(cases.c.idempotency == repeat)
            if repeat and (row := connection.execute(earlier).first()):
                return StoredCase(store, row)
            key_id, master = store.newest_master(connection)
            new = cases.insert().values(
                token=token,
                created=now,
                due=now,
                key_id=key_id,
                wrapped_key=master.encrypt(cipher.key, token),
                sealed_request=_sealed(cipher, request),
                merchant=store.keys.merchant_hash(request.merchant) if request.merchant else None,
                idempotency=repeat,
                fingerprint=fingerprint,
                caller=actor,
            )
            row = connection.execute(new.returning(cases)).one()
            record(connection, actor, "submitted", token)
            undo.pop_all()  # Keep the files: a commit that seems to fail may have succeeded.
    return StoredCase(store, row)


def _write_files(store: Store, paths: Sequence[Path], contents: Sequence[bytes]) -> None:
    store.check_space(size := sum(map(len, contents)))
    try:
        if not (shard := paths[0].parent).exists():
            for parent in private_directory(shard).parents[:2]:
                sync_directory(parent)
        for path, data in zip(paths, contents, strict=True):
            write_file(path, data)
    except (KanheError, OSError) as error:
        store.check_space(size)
        raise StoreUnavailable(CANNOT_WRITE, str(error)) from None


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def _sealed(cipher: Cipher, part: Request | Result | Verdict) -> bytes:
    return cipher.encrypt(msgspec.json.encode(part), type(part).__name__)
