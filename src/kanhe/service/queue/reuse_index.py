"""Finding other merchants' cases with the same document, through keyed hashes of its marks."""

from collections.abc import Sequence

import sqlalchemy as sql

from kanhe.assessment.reuse import DOCUMENT_REUSED, FILE_REUSED, NUMBER_REUSED, Imprint
from kanhe.documents.findings import Rule
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.database import insert
from kanhe.service.storage.keyring import short_hash
from kanhe.service.storage.schema import cases, marks
from kanhe.service.storage.store import Store

_CASES_A_MARK = 10  # A ring may have thousands, and a template's mark is on every licence.
STRONGEST_FIRST = (DOCUMENT_REUSED, NUMBER_REUSED, FILE_REUSED)


def add(
    connection: sql.Connection, store: Store, case: StoredCase, imprints: Sequence[Imprint]
) -> None:
    merchant = short_hash(case.row.merchant)
    rows = [
        {"mark": mark, "merchant": merchant, "case_id": case.id}
        for mark in sorted({mark for each in imprints for mark in hashed_marks(store, each)})
    ]
    if rows:
        connection.execute(insert(connection, marks).values(rows).on_conflict_do_nothing())


def matches(
    connection: sql.Connection, store: Store, merchant: bytes, imprint: Imprint
) -> dict[int, Rule]:
    """By the id of the other case. A shared hash only proposes one, whose imprints then decide."""
    other = marks.c.merchant != short_hash(merchant)
    proposed = sql.union(
        *(
            sql.select(marks.c.case_id)
            .where(marks.c.mark == mark, other)
            .limit(_CASES_A_MARK)
            .subquery()
            .select()
            for mark in hashed_marks(store, imprint)
        )
    )
    found = {}
    for row in connection.execute(cases.select().where(cases.c.id.in_(proposed))).all():
        result = case.result if (case := StoredCase(store, row)).readable else None
        if rules := [
            rule for each in (result.imprints if result else ()) if (rule := imprint.match(each))
        ]:
            found[row.id] = min(rules, key=STRONGEST_FIRST.index)
    return found


def hashed_marks(store: Store, imprint: Imprint) -> set[int]:
    return {short_hash(store.keys.hash("mark", each)) for each in imprint.marks()}
