"""The index for finding reuse: keyed hashes of each document's `Fingerprint.marks`."""

import functools
from collections.abc import Iterable, Mapping

import sqlalchemy as sql

from kanhe.assessment.reuse import CANDIDATES_A_MARK
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.database import insert
from kanhe.service.storage.keyring import short_hash
from kanhe.service.storage.schema import cases, links, marks
from kanhe.service.storage.store import Connection, Store

_STEP = 16


def add(connection: Connection, store: Store, case: StoredCase, plain: Iterable[str]) -> None:
    own = {"merchant": short_hash(case.row.merchant), "case_id": case.id}
    if rows := [own | {"mark": mark} for mark in sorted(_hashed(store, plain))]:
        connection.execute(insert(connection, marks).on_conflict_do_nothing(), rows)


def cases_sharing(
    connection: Connection, store: Store, merchant: bytes, plain: Iterable[str]
) -> list[StoredCase]:
    """Some of the cases of other merchants that have one of the marks. The oldest comes first."""
    if not (hashed := list(_hashed(store, plain))):
        return []
    # Repeating a mark changes nothing, and lets a few queries serve for any number of marks.
    hashed += hashed[:1] * (-len(hashed) % _STEP)
    values = {f"mark{number}": mark for number, mark in enumerate(hashed)}
    rows = connection.execute(_sharing(len(hashed)), values | {"own": short_hash(merchant)})
    return [StoredCase(store, row) for row in rows]


@functools.cache
def _sharing(count: int) -> sql.Executable:
    """The query for this many marks. Building it takes longer than running it."""
    of_others = sql.select(marks.c.case_id).where(marks.c.merchant != sql.bindparam("own"))
    some = of_others.limit(CANDIDATES_A_MARK)
    each_mark = (some.where(marks.c.mark == sql.bindparam(f"mark{n}")) for n in range(count))
    found = sql.union(*(each.subquery().select() for each in each_mark))
    return cases.select().where(cases.c.id.in_(found)).order_by(cases.c.id)


def link(connection: Connection, case: StoredCase, others: Mapping[str, str]) -> None:
    """`others` has the code of the finding, by the token of the other case."""
    for token, code in others.items():
        other = sql.select(cases.c.id).where(cases.c.token == token).scalar_subquery()
        connection.execute(links.insert().values(case_id=case.id, other_id=other, code=code))


def _hashed(store: Store, plain: Iterable[str]) -> set[int]:
    return {short_hash(store.keys.hash("mark", each)) for each in plain}
