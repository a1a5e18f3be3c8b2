"""Comparing the model with the checks and the platform's own score, on parts of a manifest."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from kanhe._base.errors import InputError
from kanhe.documents.manifest.cells import is_blank
from kanhe.documents.manifest.scores import NumberColumn
from kanhe.documents.submission import Submission
from kanhe.evaluation.metrics import Interval, Ranking, Resamples, interval_of, measures, ranking_of
from kanhe.evaluation.scoring import Scored, check_score

_MOST_VALUES = 50


class ScoredRow(NamedTuple):
    """A submission, or one file of it."""

    forged: bool
    merchant: str
    score: float
    checks: float
    existing: float | None


class Group(msgspec.Struct, frozen=True):
    count: int
    forged: int
    model: Ranking | None = None
    """None with no model, or if the group has no forgery or nothing genuine to compare with."""
    checks_alone: Ranking | None = None
    existing_score: Ranking | None = None
    gain_over_existing: Interval | None = None
    """In ROC AUC."""
    against_all_genuine: bool = False
    """Whether the group is all forged, as when its column names a type of forgery."""


def compare(rows: Sequence[ScoredRow], genuine: Sequence[ScoredRow] = ()) -> Group:
    """Rank `rows` by each score. If they are all forged, they are compared with `genuine`."""
    count, forged_count = len(rows), sum(each.forged for each in rows)
    rows = [*rows, *genuine] if (all_forged := forged_count == count) else rows
    if not 0 < forged_count < len(rows):
        return Group(count, forged_count)
    forged, merchants, scores, checks, existing = map(np.array, zip(*rows, strict=True))
    resamples = Resamples(merchants, forged)
    ours, theirs = measures(forged, scores, resamples), None
    if rows[0].existing is not None:
        theirs = measures(forged, existing, resamples)
    return Group(
        count,
        forged_count,
        ranking_of(ours),
        ranking_of(measures(forged, checks, resamples)),
        None if theirs is None else ranking_of(theirs),
        None if theirs is None else interval_of((ours - theirs)[1:, 0]),
        all_forged,
    )


def submission_rows(scored: Scored, existing: Mapping[str, float]) -> list[ScoredRow]:
    columns = (scored.submissions, scored.scores, scored.check_scores)
    return [
        ScoredRow(bool(each.label), each.merchant or each.id, score, checks, existing.get(each.id))
        for each, score, checks in zip(*columns, strict=True)
    ]


def by_column(scored: Scored, rows: Sequence[ScoredRow], column: str) -> dict[str, Group]:
    return _groups(
        list(zip((value_of(each, column) for each in scored.submissions), rows, strict=True))
    )


def by_kind(scored: Scored, rows: Sequence[ScoredRow]) -> dict[str, Group]:
    """By kind of document. A document of a forged submission counts only if its label is known."""

    def documents() -> Iterator[tuple[str, ScoredRow]]:
        for submission, result, row in zip(
            scored.submissions, scored.assessments, rows, strict=True
        ):
            labels = {each.name: each.label for each in submission.uploads}
            alone = len(labels) == 1
            for each in result.documents:
                label = submission.label if alone or not submission.label else labels.get(each.file)
                if label is not None:
                    checks = check_score([*each.findings, *result.findings], submission.synthetic)
                    score = scored.score_of(each.risk, checks)
                    yield each.kind, row._replace(forged=label, score=score, checks=checks)

    return _groups(list(documents()))


def value_of(submission: Submission, column: str) -> str:
    date = submission.submitted_at
    own = {"merchant": submission.merchant, "submitted_at": date and f"{date:%Y-%m}"}
    return own.get(column) or " + ".join(sorted(submission.values_of(column)))


def check_column(submissions: Sequence[Submission], column: str, *, groups: bool) -> None:
    if not (values := {value_of(each, column) for each in submissions} - {""}):
        known = sorted({name for each in submissions for name in each.columns})
        raise InputError(
            f"no row has a value in the column {column!r}; there are: {', '.join(known) or 'none'}"
        )
    if groups and len(values) > _MOST_VALUES:
        raise InputError(
            f"the column {column!r} has {len(values)} values; the limit is {_MOST_VALUES}"
        )


def existing_scores(submissions: Sequence[Submission], column: str) -> dict[str, float]:
    """By id, each submission's highest score. With none it ranks lowest, as it was not flagged."""
    check_column(submissions, column, groups=False)
    number = NumberColumn(cell for each in submissions for cell in each.values_of(column))

    def highest(submission: Submission) -> float:
        best = -math.inf
        for cell in itertools.filterfalse(is_blank, submission.values_of(column)):
            try:
                best = max(best, number(cell))
            except ValueError as error:
                raise InputError(f"{submission.id}: {column} {cell!r:.40} {error}") from None
        return best

    scores = {each.id: highest(each) for each in submissions}
    if max(scores.values()) == -math.inf:
        raise InputError(f"no row has a number in the column {column!r}")
    return scores


def _groups(named: Sequence[tuple[str, ScoredRow]]) -> dict[str, Group]:
    genuine = [row for _, row in named if not row.forged]
    return {
        value: compare([row for name, row in named if name == value], genuine)
        for value in sorted({name for name, _ in named})
    }
