"""The review queue. A reviewer holds one case at a time, and nobody else can then decide it."""

import time
from typing import Literal

import msgspec
import sqlalchemy as sql

from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.queries import blocks, deliveries
from kanhe.service.storage.records import Verdict
from kanhe.service.storage.schema import cases, links
from kanhe.service.storage.store import Row, Store, record

HOLD_SECONDS, PAGE = 15 * 60, 50
_COUNTED = 2000
_c = cases.c


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    state: Literal["pending", "decided", "all"] = "pending"
    kind: str = ""
    finding: str = ""
    decision: str = ""
    merchant: str = ""

    def conditions(self, store: Store) -> list[sql.ColumnElement[bool]]:
        found = [_c.due.is_(None) if self.state == "all" else _c.review == self.state]
        found += [
            _c.tags.contains(f" {tag} ", autoescape=True)
            for tag in (self.kind, self.finding)
            if tag
        ]
        if self.decision:
            found.append(_c.decision == self.decision)
        if self.merchant:
            found.append(_c.merchant == store.keys.merchant_hash(self.merchant))
        return found


def page(store: Store, wanted: Filter, after: int | None = None) -> list[StoredCase]:
    """Waiting cases by risk, and others by age. `after` is the last case of the page before."""
    query = sql.select(_c.id).where(*wanted.conditions(store))
    by = {"pending": [_c.priority, _c.id], "decided": [_c.decided, _c.id], "all": [_c.id]}[
        wanted.state
    ]
    if after and (last := store.row(sql.select(*by).where(_c.id == after))):
        query = query.where(sql.tuple_(*by) < sql.tuple_(*last))
    order = [each.desc() for each in by]
    chosen = cases.select().where(_c.id.in_(query.order_by(*order).limit(PAGE))).order_by(*order)
    return [StoredCase(store, row) for row in store.rows(chosen)]


def waiting(store: Store) -> str:
    """The number of pending cases, as text. For speed, counting stops at `_COUNTED`."""
    some = sql.select(_c.id).where(_c.review == "pending").order_by(_c.priority).limit(_COUNTED)
    count = store.rows(sql.select(sql.func.count()).select_from(some.subquery()))[0][0]
    return f"{count:,}{'+' * (count == _COUNTED)}"


def take_next(store: Store, wanted: Filter, reviewer: str, skip: int = 0) -> str | None:
    """The token of the riskiest case that nobody holds, or of the next after `skip`."""
    open_ = msgspec.structs.replace(wanted, state="pending").conditions(store)
    if skip and (last := store.row(sql.select(_c.priority, _c.id).where(_c.id == skip))):
        open_.append(sql.tuple_(_c.priority, _c.id) < sql.tuple_(*last))
    best = (
        sql.select(_c.id).where(*open_, _free(reviewer)).order_by(_c.priority.desc(), _c.id.desc())
    )
    return _hold(store, best.limit(1).with_for_update(skip_locked=True).scalar_subquery(), reviewer)


def take(store: Store, case_id: int, reviewer: str) -> bool:
    return bool(_hold(store, case_id, reviewer))


def decide(
    store: Store, case: StoredCase, verdict: Verdict, reviewer: str, *, notify: bool
) -> bool:
    """False if another reviewer holds the case or has decided it."""
    update = cases.update().where(_c.id == case.id, _c.review == "pending", _free(reviewer))
    decided = update.values(
        review="decided",
        reviewer=reviewer,
        held_until=None,
        verdict=verdict.outcome,
        sealed_verdict=case.sealed(verdict),
        decided=time.time(),
    )
    with store.database.begin() as connection:
        if connection.execute(decided).rowcount:
            record(
                connection,
                reviewer,
                "decided",
                case.token,
                " ".join([verdict.outcome, *verdict.reasons]),
            )
            if verdict.outcome == "forged":
                blocks.add_verdict(connection, store, case, verdict.forged_files, reviewer)
            if notify:
                deliveries.add(connection, case.id, "assessment.reviewed")
            return True
    return case.row.reviewer == reviewer and case.verdict == verdict  # The form was sent twice.


def reopen(store: Store, case: StoredCase, reviewer: str, *, admin: bool) -> bool:
    """Put a case in the queue. Only an admin can undo another reviewer's verdict."""
    own = sql.true() if admin else _c.reviewer == reviewer
    allowed = _c.due.is_(None) & (_c.review.is_(None) | ((_c.review == "decided") & own))
    update = cases.update().where(_c.id == case.id, allowed)
    cleared = dict.fromkeys(("reviewer", "verdict", "sealed_verdict", "decided"))
    with store.database.begin() as connection:
        if reopened := bool(
            connection.execute(update.values(review="pending", **cleared)).rowcount
        ):
            record(connection, reviewer, "reopened", case.token)
            blocks.withdraw_verdicts(connection, [case.token], reviewer)
    return reopened


def linked(store: Store, case: StoredCase) -> list[tuple[str, StoredCase]]:
    """Cases that share a document with this one, then its merchant's others, each with why."""
    pairs = sql.union(
        sql.select(links.c.other_id.label("id"), links.c.code).where(links.c.case_id == case.id),
        sql.select(links.c.case_id, links.c.code).where(links.c.other_id == case.id),
    ).subquery()
    newest = cases.select().order_by(_c.id.desc()).limit(20)
    rows: list[Row] = store.rows(newest.add_columns(pairs.c.code).join(pairs, pairs.c.id == _c.id))
    found = [(row.code, StoredCase(store, row)) for row in rows]
    if case.row.merchant:
        own = store.rows(newest.where(_c.merchant == case.row.merchant, _c.id != case.id))
        found += [("same_merchant", StoredCase(store, row)) for row in own]
    return found


def is_held(row: Row) -> bool:
    return bool(row.held_until and row.held_until > time.time())


def _free(reviewer: str) -> sql.ColumnElement[bool]:
    return _c.held_until.is_(None) | (_c.held_until < time.time()) | (_c.reviewer == reviewer)


def _hold(store: Store, which: object, reviewer: str) -> str | None:
    update = cases.update().where(_c.id == which, _c.review == "pending", _free(reviewer))
    held = update.values(reviewer=reviewer, held_until=time.time() + HOLD_SECONDS)
    with store.database.begin() as connection:
        if token := connection.scalar(held.returning(_c.token)):
            others = (_c.held_until > 0, _c.reviewer == reviewer, _c.token != token)
            connection.execute(cases.update().where(*others).values(reviewer=None, held_until=None))
    return str(token) if token else None
