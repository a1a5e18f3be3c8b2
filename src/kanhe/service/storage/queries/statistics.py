"""Counts and columns for the dashboard, the metrics and the comparison of models."""

from collections import Counter

import sqlalchemy as sql

from kanhe.service.storage.schema import cases
from kanhe.service.storage.store import Row, Store

_c = cases.c
_PENDING, _TOTAL = _c.review == "pending", sql.func.count().label("total")


def decisions(store: Store, start: float, end: float) -> Counter[str]:
    period = (_c.decision.is_not(None), _c.created >= start, _c.created < end)
    rows = store.rows(sql.select(_c.decision, _TOTAL).where(*period).group_by(_c.decision))
    return Counter({row.decision: row.total for row in rows})


def verdicts(store: Store, since: float) -> list[Row]:
    """A `total` for each pair of `decision` and `verdict`."""
    query = sql.select(_c.decision, _c.verdict, _TOTAL).where(_c.decided > since)
    return store.rows(query.group_by(_c.decision, _c.verdict))


def count_pending(store: Store) -> int:
    return store.count(cases, _PENDING)


def pending_since(store: Store) -> list[float]:
    """When each case that waits for review came in."""
    return [row.created for row in store.rows(sql.select(_c.created).where(_PENDING))]


def oldest_pending(store: Store) -> float | None:
    created: float | None = store.rows(sql.select(sql.func.min(_c.created)).where(_PENDING))[0][0]
    return created


def latest_risks(store: Store, model: str, start: float, end: float, count: int) -> list[float]:
    wanted = (_c.created.between(start, end), _c.model == model, _c.risk.is_not(None))
    query = sql.select(_c.risk).where(*wanted).order_by(_c.created.desc()).limit(count)
    return [row.risk for row in store.rows(query)]


def shadowed(store: Store, model: str, count: int) -> list[Row]:
    """The latest cases that `model` shadowed: the verdict, then each model's decision and risk."""
    query = sql.select(_c.verdict, _c.decision, _c.risk, _c.shadow_decision, _c.shadow_risk)
    return store.rows(query.where(_c.shadow_model == model).order_by(_c.id.desc()).limit(count))
