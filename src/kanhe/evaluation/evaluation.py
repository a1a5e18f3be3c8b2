"""How well a model separates forged submissions from genuine ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from kanhe._base.progress import Progress, silent
from kanhe.assessment.assessor import Assessor
from kanhe.assessment.result import ModelUsed
from kanhe.documents.manifest import read_manifest
from kanhe.documents.manifest.table import column_name
from kanhe.evaluation import breakdowns
from kanhe.evaluation.breakdowns import Group
from kanhe.evaluation.metrics import Interval, Ranking, Resamples, interval_of
from kanhe.evaluation.scoring import Scored, score
from kanhe.model.base import BASE, ModelSource

_RELIABILITY_BINS = 10


class ReliabilityBin(msgspec.Struct, frozen=True):
    submissions: int
    mean_risk: float
    forged_share: float


class CalibrationScores(msgspec.Struct, frozen=True):
    brier: float
    expected_error: float
    intervals: dict[str, Interval]
    bins: list[ReliabilityBin]


class Evaluation(Ranking, frozen=True):
    """With no model, the figures at the top are those of the checks alone."""

    calibration: CalibrationScores | None
    checks_alone: Ranking
    existing_score: Ranking | None
    gain_over_existing: Interval | None
    """In ROC AUC."""
    by: dict[str, dict[str, Group]]
    """By column, then by its value."""
    submissions: int
    forged: int
    unlabelled: int
    synthetic_data: bool
    model: ModelUsed | None
    errors: list[str]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def evaluate(
    manifest: Path | str,
    *,
    model: ModelSource | None = BASE,
    existing_score: str | None = None,
    by: Sequence[str] = (),
    progress: Progress = silent,
) -> Evaluation:
    """Measure `model` on the submissions of `manifest` that have a label.

    Args:
        manifest: A manifest with both genuine and forged submissions.
        model: A model file. The default is the base model. None or "none" is the checks alone.
        existing_score: A column with the platform's own score, where higher is more suspect.
        by: Columns to break the results down by. They are always broken down by kind of document.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        ROC AUC, PR AUC, recalls and calibration errors, with 95% intervals.

    Example:
        result = kanhe.evaluate("test.csv", model="model.kanhe", by=["region"])
        auc, (low, high) = result.roc_auc, result.intervals["roc_auc"]
    """
    submissions, existing = read_manifest(manifest), existing_score and column_name(existing_score)
    columns = [
        each for each in map(column_name, [by] if isinstance(by, str) else by) if each != "kind"
    ]
    for column in columns:
        breakdowns.check_column(submissions, column, groups=True)
    scores = breakdowns.existing_scores(submissions, existing) if existing else None
    with Assessor(model) as assessor:
        scored = score(str(manifest), submissions, assessor, progress)
    return summarise(scored, scores, columns)


def summarise(
    scored: Scored, existing: Mapping[str, float] | None = None, by: Sequence[str] = ()
) -> Evaluation:
    forged = scored.forged
    rows = breakdowns.submission_rows(scored, existing or {})
    overall, resamples = breakdowns.compare(rows), Resamples([r.merchant for r in rows], forged)
    assert overall.model and overall.checks_alone
    groups = {"kind": breakdowns.by_kind(scored, rows)}
    groups |= {column: breakdowns.by_column(scored, rows, column) for column in by}
    if not scored.has_model:
        for each in groups.values():
            each |= {name: replace(group, model=None) for name, group in each.items()}
    return Evaluation(
        **msgspec.structs.asdict(overall.model),
        calibration=_calibration(forged, scored.risks, resamples) if scored.has_model else None,
        checks_alone=overall.checks_alone,
        existing_score=overall.existing_score,
        gain_over_existing=overall.gain_over_existing,
        by=groups,
        submissions=len(forged),
        forged=int(forged.sum()),
        unlabelled=scored.unlabelled,
        synthetic_data=any(each.synthetic for each in scored.submissions),
        model=scored.assessments[0].model,
        errors=scored.errors,
    )


def _calibration(forged: np.ndarray, risks: np.ndarray, resamples: Resamples) -> CalibrationScores:
    errors = np.array([_calibration_errors(forged, risks, weights) for weights in resamples])
    brier, expected_error = _rounded(errors[0])
    intervals = dict(zip(("brier", "expected_error"), map(interval_of, errors[1:].T), strict=True))
    return CalibrationScores(brier, expected_error, intervals, _reliability(forged, risks))


def _calibration_errors(
    forged: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The Brier score and the expected calibration error."""
    gaps = risks - forged
    by_bin = np.bincount(_bins(risks), weights * gaps)
    return float(np.average(gaps**2, weights=weights)), np.abs(by_bin).sum() / weights.sum()


def _reliability(forged: np.ndarray, risks: np.ndarray) -> list[ReliabilityBin]:
    members = (_bins(risks) == each for each in np.unique(_bins(risks)))
    return [
        ReliabilityBin(int(m.sum()), *_rounded((risks[m].mean(), forged[m].mean())))
        for m in members
    ]


def _bins(risks: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(risks * _RELIABILITY_BINS, _RELIABILITY_BINS - 1), int)


def _rounded(values: Sequence[float]) -> list[float]:
    return [round(float(each), 4) for each in values]
