"""Setting a model's two thresholds from a platform's unlabelled uploads."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kanhe._base.errors import InputError
from kanhe._base.progress import Progress
from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline
from kanhe.documents.submission import Submission
from kanhe.model.calibration import Calibration
from kanhe.model.edit_threshold import edit_threshold, fewest_submissions
from kanhe.model.file import ModelFile
from kanhe.training.data.dataset import flagged_by_checks

_log = logging.getLogger(__name__)
DOCUMENT_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".webp",
    ".gif",
    ".tif",
    ".tiff",
    ".bmp",
    ".heic",
    ".pdf",
)
_MOST_FORGED = 0.05


class Traffic(NamedTuple):
    """The scores of distinct submissions."""

    risks: np.ndarray
    edit_logits: np.ndarray
    """Minus infinity where there was no text to look at."""
    flagged: np.ndarray
    """Whether the checks alone send it to review."""
    errors: list[str]


def submissions_in(paths: Sequence[Path]) -> list[Submission]:
    """A submission for each file, and for each picture or PDF anywhere in a folder."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            files.append(path)
            continue
        found = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        files += sorted(each for each in found if each.suffix.lower() in DOCUMENT_SUFFIXES)
    return [Submission.of_files(each) for each in files]


def need_enough(count: int, edit_rate: float, what: str) -> None:
    if count < (fewest := fewest_submissions(edit_rate)):
        raise InputError(
            f"an edit rate of {100 * edit_rate:g}% needs at least {fewest} {what}, "
            f"and there are {count}; give more"
        )


def score_traffic(
    submissions: Sequence[Submission], model: ModelFile, progress: Progress
) -> Traffic:
    """Score as `kanhe assess` does, with its cache. A file that came twice counts once."""
    rows: dict[frozenset[str], tuple[float, float, bool]] = {}
    errors = []
    with ScoringPipeline() as pipeline:
        scored = pipeline.score_all(submissions, [LoadedModel(model)])
        for done, (extracted, (scores,), _) in enumerate(scored, 1):
            progress("Scoring the uploads", done, len(submissions))
            if error := extracted.failures.error:
                errors.append(f"{extracted.submission.id}: {error}")
                _log.warning("left out: %s", errors[-1])
                continue
            logits = (suspect.logit for each in scores.detections for suspect in each.suspects)
            rows[frozenset(each.key for each in extracted.documents)] = (
                round(max(scores.risks), 6),
                max(logits, default=-np.inf),
                flagged_by_checks(extracted),
            )
    risks, edit_logits, flagged = np.reshape([*rows.values()], (-1, 3)).T
    return Traffic(risks, edit_logits, flagged.astype(bool), errors)


def with_thresholds(
    calibration: Calibration, traffic: Traffic, edit_rate: float, review_budget: float
) -> tuple[Calibration, float]:
    """The new calibration, and the share of the traffic that findings alone send to review."""
    logits = traffic.edit_logits[np.isfinite(traffic.edit_logits)]
    need_enough(len(logits), edit_rate, "different submissions with readable text")
    threshold = edit_threshold(logits, edit_rate, _MOST_FORGED)
    _log.info("%d of these %d get an edit finding", (logits > threshold).sum(), len(logits))
    has_finding = traffic.flagged | (traffic.edit_logits > threshold)
    # Findings spend the budget first. Their risks then do not count, so forgeries among them cannot
    # push the review threshold up.
    others = np.sort(traffic.risks[~has_finding])[::-1]
    room = max(0, int(review_budget * len(has_finding) + 1e-9) - int(has_finding.sum()))
    review_threshold = others[room] if len(others) else traffic.risks.max()
    fitted = replace(
        calibration,
        edit_threshold=threshold,
        review_budget=review_budget,
        review_threshold=float(review_threshold),
        unlabelled=len(has_finding),
    )
    return fitted, float(has_finding.mean())
