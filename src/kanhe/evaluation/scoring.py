"""A model's assessments of a manifest's labelled submissions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kanhe._base.errors import InputError
from kanhe._base.progress import Progress, silent
from kanhe.assessment.assessor import Assessor
from kanhe.assessment.result import Assessment, Finding
from kanhe.assessment.rules import EDIT_CODES
from kanhe.documents.rules import SPECIMEN_CODES
from kanhe.documents.submission import Submission

_SEVERITY_POINTS = {"high": 1.0, "low": 0.01, "info": 0.0}


@dataclass(frozen=True)
class Scored:
    """The labelled submissions that could be assessed, and their assessments."""

    submissions: list[Submission]
    assessments: list[Assessment]
    unlabelled: int
    errors: list[str]
    checks_first: bool = False
    """Whether to rank what has a `high` finding of the checks above all risks."""

    @property
    def has_model(self) -> bool:
        return self.assessments[0].model is not None

    def score_of(self, risk: float | None, checks: float) -> float:
        """What a submission or a document is ranked by. With no model, it is the checks' score."""
        if risk is None:
            return checks
        return risk + (self.checks_first and checks >= _SEVERITY_POINTS["high"])

    @property
    def scores(self) -> np.ndarray:
        pairs = zip(self.assessments, self.check_scores.tolist(), strict=True)
        return np.array([self.score_of(each.risk, checks) for each, checks in pairs])

    @property
    def forged(self) -> np.ndarray:
        return np.array([each.label for each in self.submissions], bool)

    @property
    def risks(self) -> np.ndarray:
        return np.array([each.risk for each in self.assessments], float)

    @property
    def check_scores(self) -> np.ndarray:
        pairs = zip(self.submissions, self.assessments, strict=True)
        return np.array(
            [check_score(result.all_findings, each.synthetic) for each, result in pairs]
        )


def check_score(findings: Iterable[Finding], synthetic: bool = False) -> float:
    """A score from the checks alone, as a baseline.

    The edit detector's findings do not count, nor does what marks synthetic data as a specimen.
    """
    ignored = EDIT_CODES | SPECIMEN_CODES if synthetic else EDIT_CODES
    return sum(_SEVERITY_POINTS[each.severity] for each in findings if each.code not in ignored)


def score(
    name: str, everything: Sequence[Submission], assessor: Assessor, progress: Progress = silent
) -> Scored:
    listed = [each for each in everything if each.error or each.label is not None]
    scored = Scored([], [], len(everything) - len(listed), [])
    if not any(each.error for each in listed):
        _need_both_classes(name, listed, [])
    for done, (submission, result) in enumerate(
        zip(listed, assessor.assess_all(listed, reuse=False), strict=True), 1
    ):
        progress(f"Assessing {name}", done, len(listed))
        if result.error:
            scored.errors.append(f"{submission.id}: {result.error}")
        else:
            scored.submissions.append(submission)
            scored.assessments.append(result)
    _need_both_classes(name, scored.submissions, scored.errors)
    return scored


def _need_both_classes(name: str, usable: Sequence[Submission], errors: list[str]) -> None:
    if len({each.label for each in usable}) < 2:
        cause = f" ({errors[0]})" if errors else ""
        raise InputError(f"{name} needs usable submissions labelled both 0 and 1{cause}")
