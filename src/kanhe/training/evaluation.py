"""How well a model separates forged submissions from genuine ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from sklearn import metrics

from kanhe._base.errors import InputError
from kanhe._base.progress import Progress, silent
from kanhe.assessment.assessor import Assessor
from kanhe.assessment.result import Assessment, ModelUsed
from kanhe.documents.manifest import read_manifest
from kanhe.documents.submission import Submission

_RESAMPLES, _RELIABILITY_BINS = 400, 10
_SEVERITY_POINTS = {"high": 1.0, "low": 0.01, "info": 0.0}

Interval = tuple[float, float]


class Ranking(msgspec.Struct, frozen=True):
    roc_auc: float
    pr_auc: float
    recall_at_1pct_fpr: float
    intervals: dict[str, Interval]
    """95%, from resampling merchants."""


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
    calibration: CalibrationScores
    checks_alone: Ranking
    submissions: int
    forged: int
    unlabelled: int
    synthetic_data: bool
    model: ModelUsed | None
    errors: list[str]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


@dataclass(frozen=True)
class Scored:
    """The labelled submissions of a manifest that could be assessed."""

    submissions: list[Submission]
    assessments: list[Assessment]
    unlabelled: int
    errors: list[str]

    @property
    def forged(self) -> np.ndarray:
        return np.array([each.label for each in self.submissions], bool)

    @property
    def risks(self) -> np.ndarray:
        return np.array([each.risk for each in self.assessments], float)

    @property
    def check_scores(self) -> np.ndarray:
        findings = (each.all_findings for each in self.assessments)
        return np.array([sum(_SEVERITY_POINTS[f.severity] for f in each) for each in findings])


def evaluate(manifest: Path | str, *, model: Path | str, progress: Progress = silent) -> Evaluation:
    """Measure `model` on the submissions of `manifest` that have a label."""
    with Assessor(model) as assessor:
        return summarise(score(Path(manifest), assessor, progress))


def score(manifest: Path, assessor: Assessor, progress: Progress = silent) -> Scored:
    everything = read_manifest(manifest)
    listed = [each for each in everything if each.error or each.label is not None]
    scored = Scored([], [], len(everything) - len(listed), [])
    if not any(each.error for each in listed):
        _need_both_classes(manifest, listed, [])
    for done, (submission, result) in enumerate(
        zip(listed, assessor.assess_all(listed), strict=True), 1
    ):
        progress(f"Assessing {manifest}", done, len(listed))
        if result.error:
            scored.errors.append(f"{submission.id}: {result.error}")
        else:
            scored.submissions.append(submission)
            scored.assessments.append(result)
    _need_both_classes(manifest, scored.submissions, scored.errors)
    return scored


def summarise(scored: Scored) -> Evaluation:
    forged, risks = scored.forged, scored.risks
    merchants = np.unique(
        [each.merchant or each.id for each in scored.submissions], return_inverse=True
    )[1]
    resamples = _resamples(merchants, forged)
    errors = np.array([_calibration_errors(forged, risks, weights) for weights in resamples])
    brier, expected_error = _rounded(_calibration_errors(forged, risks, np.ones(len(risks))))
    intervals = _intervals(("brier", "expected_error"), errors)
    return Evaluation(
        **msgspec.structs.asdict(_ranking(forged, risks, resamples)),
        calibration=CalibrationScores(
            brier, expected_error, intervals, _reliability(forged, risks)
        ),
        checks_alone=_ranking(forged, scored.check_scores, resamples),
        submissions=len(forged),
        forged=int(forged.sum()),
        unlabelled=scored.unlabelled,
        synthetic_data=any(each.synthetic for each in scored.submissions),
        model=scored.assessments[0].model,
        errors=scored.errors,
    )


def _need_both_classes(manifest: Path, usable: Sequence[Submission], errors: list[str]) -> None:
    if len({each.label for each in usable}) < 2:
        cause = f" ({errors[0]})" if errors else ""
        raise InputError(f"{manifest} needs usable submissions labelled both 0 and 1{cause}")


def _resamples(merchants: np.ndarray, forged: np.ndarray) -> list[np.ndarray]:
    """Weights for the submissions. One merchant's are alike, so they are drawn together."""
    generator, count = np.random.default_rng(0), merchants.max() + 1
    drawn = (
        np.bincount(generator.integers(count, size=count), minlength=count)
        for _ in range(_RESAMPLES)
    )
    weights = (each[merchants].astype(np.uint8) for each in drawn)
    return [each for each in weights if each[forged].any() and each[~forged].any()]


def _ranking(forged: np.ndarray, scores: np.ndarray, resamples: list[np.ndarray]) -> Ranking:
    def measure(weights: np.ndarray | None) -> tuple[float, float, float]:
        false, true, _ = metrics.roc_curve(
            forged, scores, sample_weight=weights, drop_intermediate=False
        )
        precise = metrics.average_precision_score(forged, scores, sample_weight=weights)
        return metrics.auc(false, true), precise, true[false <= 0.01].max()

    names = ("roc_auc", "pr_auc", "recall_at_1pct_fpr")
    roc_auc, pr_auc, recall = _rounded(measure(None))
    return Ranking(
        roc_auc, pr_auc, recall, _intervals(names, np.array(list(map(measure, resamples))))
    )


def _calibration_errors(
    forged: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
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


def _intervals(names: Sequence[str], samples: np.ndarray) -> dict[str, Interval]:
    bounds = np.percentile(samples, (2.5, 97.5), 0).round(4).T.tolist()
    return {name: (low, high) for name, (low, high) in zip(names, bounds, strict=True)}


def _rounded(values: Sequence[float]) -> list[float]:
    return [round(float(each), 4) for each in values]
