"""The dashboard's figures: volume, the queue's age, agreement with reviewers, and drift."""

import datetime
import time
from collections import Counter
from typing import NamedTuple

import numpy as np

from kanhe.service.storage.queries import statistics
from kanhe.service.storage.records import TO_REVIEW
from kanhe.service.storage.store import Store

DAYS, RECENT_DAYS = 30, 7
_DAY, _SAMPLE, _FEWEST = 86400, 5000, 50
AGES = {"hour": 3600, "four_hours": 4 * 3600, "day": _DAY, "longer": float("inf")}


class Drift(NamedTuple):
    stability: float
    """The population stability index: under 0.1 is stable, and over 0.25 has shifted."""
    recent: list[float]
    """The share of recent risks in each band. The bands are the deciles of the earlier risks."""
    earlier: list[float]


class Figures(NamedTuple):
    volume: dict[datetime.date, Counter[str]]
    ages: Counter[str]
    oldest: float | None
    """When the case that has waited longest came in."""
    verdicts: Counter[tuple[bool, str]]
    """By whether the service had flagged the case, and by the reviewer's verdict."""
    drift: Drift | None

    @property
    def agreement(self) -> float | None:
        agreed = self.verdicts[True, "forged"] + self.verdicts[False, "genuine"]
        total = agreed + self.verdicts[True, "genuine"] + self.verdicts[False, "forged"]
        return agreed / total if total else None


def figures(store: Store, model: str) -> Figures:
    now, today = time.time(), datetime.date.today()
    days = [today - datetime.timedelta(back) for back in reversed(range(DAYS))]
    volume: dict[datetime.date, Counter[str]] = {}
    for day in days:
        start, end = (time.mktime((day + datetime.timedelta(n)).timetuple()) for n in (0, 1))
        volume[day] = statistics.decisions(store, start, end)
    waiting = now - np.array(statistics.pending_since(store))
    ages = Counter(np.array(list(AGES))[np.searchsorted(list(AGES.values()), waiting)].tolist())
    verdicts: Counter[tuple[bool, str]] = Counter()
    for row in statistics.verdicts(store, now - DAYS * _DAY):
        verdicts[row.decision in TO_REVIEW, row.verdict] += row.total
    return Figures(
        volume,
        ages,
        now - waiting.max() if len(waiting) else None,
        verdicts,
        _drift(store, model, now),
    )


def _drift(store: Store, model: str, now: float) -> Drift | None:
    """The live model's risks in the last week, against those in the weeks before."""

    def risks(start: int, end: int) -> np.ndarray:
        period = (now - start * _DAY, now - end * _DAY)
        return np.array(statistics.latest_risks(store, model, *period, _SAMPLE))

    recent, earlier = risks(RECENT_DAYS, 0), risks(DAYS, RECENT_DAYS)
    if min(len(recent), len(earlier)) < _FEWEST:
        return None
    # The bands are the deciles of the earlier risks. Adding 0.5 keeps an empty band finite.
    edges = np.unique(np.quantile(earlier, np.arange(1, 10) / 10))
    new, old = (
        (np.bincount(edges.searchsorted(each), minlength=len(edges) + 1) + 0.5) / len(each)
        for each in (recent, earlier)
    )
    return Drift(float((new - old) @ np.log(new / old)), new.tolist(), old.tolist())
