"""The entries of the block lists. They hold keyed hashes, and no number or name."""

import functools
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
import sqlalchemy as sql

from kanhe.assessment.blocking import HashedDocument
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.kinds import OTHER
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.database import insert, no_time_limit
from kanhe.service.storage.keyring import short_hash
from kanhe.service.storage.schema import block_marks, blocks, cases, settings
from kanhe.service.storage.store import Connection, Row, Store, record

NumberKind = Literal["code", "id_number"]
MANUAL, VERDICT = "manual", "verdict"
"""The sources of entries. An entry from a verdict ends when that verdict is reopened or erased."""
_b = blocks.c


class Entry(NamedTuple):
    kind: Literal[NumberKind, "document"]
    digest: bytes
    """The same for two entries that block the same thing for the same reason."""
    document: HashedDocument | None = None
    case_token: str | None = None
    merchant: bytes | None = None


def for_number(store: Store, kind: NumberKind, number: str) -> Entry:
    return Entry(kind, store.keys.hash(f"blocked {kind}", number))


def for_document(store: Store, document: Fingerprint, case_token: str | None = None) -> Entry:
    digest = store.keys.hash("blocked document", f"{case_token or ''}/{document.content}")
    return Entry("document", digest, hashed(store, document), case_token)


def for_case(store: Store, case: StoredCase, files: Sequence[int] = ()) -> list[Entry]:
    """The documents in `files`. With none named, all the case's documents of a known kind."""
    result = case.result
    documents = zip(result.fingerprints, result.places, strict=True) if result else ()
    return [
        for_document(store, each, case.token)
        for each, place in documents
        # A page of no known kind may be a standard form, which honest merchants send too.
        if (place.file in files if files else each.kind != OTHER)
    ]


def hashed(store: Store, document: Fingerprint) -> HashedDocument:
    return HashedDocument.of(document, functools.partial(store.keys.hash, "blocked field"))


def add(connection: Connection, entries: Iterable[Entry], actor: str, source: str) -> int:
    """Return how many were new."""
    if not (by_digest := {each.digest: each for each in entries}):
        return 0
    shared = {"source": source, "actor": actor, "created": time.time()}
    rows = [
        each._asdict() | shared | {"document": each.document and msgspec.json.encode(each.document)}
        for each in by_digest.values()
    ]
    new = insert(connection, blocks).on_conflict_do_nothing()
    added = connection.execute(new.returning(blocks), rows).all()
    for row in added:
        if document := by_digest[row.digest].document:
            marks = [{"mark": short_hash(each), "block_id": row.id} for each in document.marks]
            connection.execute(block_marks.insert(), marks)
    _record(connection, actor, "blocked", added)
    return len(added)


def add_verdict(
    connection: Connection, store: Store, case: StoredCase, files: Sequence[int], reviewer: str
) -> None:
    # With the merchant, erasure still finds the entry after retention has removed the case.
    entries = (each._replace(merchant=case.row.merchant) for each in for_case(store, case, files))
    add(connection, entries, reviewer, VERDICT)


def add_earlier_verdicts(store: Store) -> None:
    """Once, for a store from before the block lists: add the documents of its forged verdicts."""
    with no_time_limit(), store.locked() as connection:
        if connection.execute(settings.delete().where(settings.c.name == "upgrade to 3")).rowcount:
            forged = sql.select(cases.c.id).where(cases.c.verdict == "forged").with_for_update()
            for number in connection.scalars(forged).all():
                row = connection.execute(cases.select().where(cases.c.id == number)).one()
                if (case := StoredCase(store, row)).readable and case.verdict:
                    add_verdict(connection, store, case, case.verdict.forged_files, "upgrade")


def withdraw_verdicts(connection: Connection, tokens: Sequence[str], actor: str) -> int:
    return _remove(connection, actor, _b.source == VERDICT, _b.case_token.in_(tokens))


def withdraw_merchant(connection: Connection, merchants: Sequence[bytes], actor: str) -> int:
    return _remove(connection, actor, _b.merchant.in_(merchants))


def remove_ids(connection: Connection, ids: Sequence[int], actor: str) -> int:
    return _remove(connection, actor, _b.id.in_(ids))


def remove_cases(connection: Connection, tokens: Sequence[str], actor: str) -> int:
    return _remove(connection, actor, _b.case_token.in_(tokens))


def remove_numbers(connection: Connection, entries: Iterable[Entry], actor: str) -> int:
    return _remove(connection, actor, _b.digest.in_([each.digest for each in entries]))


def has_verdict(store: Store, token: str) -> bool:
    return bool(store.count(blocks, _b.source == VERDICT, _b.case_token == token))


def has(connection: Connection, number: Entry) -> bool:
    return connection.scalar(sql.select(_b.id).where(_b.digest == number.digest)) is not None


def sharing(connection: Connection, wanted: HashedDocument) -> Iterator[tuple[Row, HashedDocument]]:
    """The blocked documents that share a mark with `wanted`. The oldest comes first."""
    marks = block_marks.c.mark.in_([short_hash(each) for each in wanted.marks])
    found = blocks.select().where(_b.id.in_(sql.select(block_marks.c.block_id).where(marks)))
    for row in connection.execute(found.order_by(_b.id)).all():
        yield row, msgspec.json.decode(row.document, type=HashedDocument)


def page(store: Store, after: int, size: int) -> list[Row]:
    """The entries with an id above `after`, without their hashes. The oldest comes first."""
    shown = sql.select(_b.id, _b.kind, _b.source, _b.case_token, _b.actor, _b.created)
    return store.rows(shown.where(_b.id > after).order_by(_b.id).limit(size))


def _remove(connection: Connection, actor: str, *conditions: sql.ColumnElement[bool]) -> int:
    query = blocks.delete().where(*conditions).returning(_b.kind, _b.case_token)
    _record(connection, actor, "unblocked", removed := connection.execute(query).all())
    return len(removed)


def _record(connection: Connection, actor: str, action: str, changed: Iterable[Any]) -> None:
    for (kind, token), count in Counter((row.kind, row.case_token) for row in changed).items():
        record(connection, actor, action, token or "", f"{kind} × {count}")
