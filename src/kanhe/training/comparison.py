"""Whether training left a model better or worse on one platform's held-out data."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from kanhe._base.progress import Progress, silent
from kanhe.evaluation.metrics import Interval, Resamples, interval_of, measures
from kanhe.model.base import is_base
from kanhe.model.calibration import FEWEST_FORGED, Truth
from kanhe.model.file import ModelFile
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.data.fusion_batches import FusionBatches, FusionExample
from kanhe.training.learners.inference import predict

_log = logging.getLogger(__name__)
FORGERY_NAMES = {Truth.FORGED: "known forgeries", Truth.PRACTICE: "practice edits"}
_MOST_GENUINE = 200  # Each costs up to four passes through the starting model's detector.


class StartComparison(msgspec.Struct, frozen=True):
    """The new model against the one that training started from."""

    manifest: str
    start: Literal["base model", "starting model"]
    conclusion: Literal["better", "unclear", "worse", "not_measured"]
    """Any fall in ROC AUC is "worse". A rise is "better" only if all of `interval` is above 0."""
    forgeries: str | None = None
    """"known forgeries" or "practice edits"."""
    forged: int = 0
    genuine: int = 0
    start_roc_auc: float | None = None
    roc_auc: float | None = None
    interval: Interval | None = None
    """Of the change in ROC AUC: 95%, from resampling merchants."""

    def in_words(self) -> str:
        if self.interval is None:
            return (
                f"{self.manifest} has too little held-out data to tell whether the new model is "
                f"better or worse than the {self.start}"
            )
        how = {"better": "better than", "unclear": "not measurably better than"}
        words = (
            f"on the held-out data of {self.manifest}, the new model is "
            f"{how.get(self.conclusion, 'worse than')} the {self.start}: ROC AUC "
            f"{self.roc_auc:.3f} against {self.start_roc_auc:.3f}, on {self.forged} "
            f"{self.forgeries} and {self.genuine} genuine submissions"
        )
        if self.conclusion != "worse":
            return words
        if self.interval[1] >= 0:
            return f"{words}. That may be chance; run it as a shadow model before you rely on it"
        return f"{words}. That is more than chance; keep using the {self.start}"


def compare_with_start(
    model: ModelFile,
    start: ModelFile,
    manifest: Path,
    examples: Examples,
    progress: Progress = silent,
) -> StartComparison:
    """Compare the two and log the result, as a warning unless the new model is at least as good."""
    name: Literal["base model", "starting model"]
    name = "base model" if is_base(start) else "starting model"
    result = StartComparison(str(manifest), name, "not_measured")
    tried = _to_try(examples)
    forged = np.array([each.truth != Truth.GENUINE for each in tried], bool)
    if forged.any() and not forged.all():
        resamples = Resamples([each.example.merchant for each in tried], forged)
        before, after = (
            measures(forged, predict(each, tried, progress).logits, resamples)[:, 0]
            for each in (start, model)
        )
        old, new = round(float(before[0]), 3), round(float(after[0]), 3)
        interval = interval_of((after - before)[1:])
        result = StartComparison(
            str(manifest),
            name,
            "worse" if new < old else "better" if new > old and interval[0] > 0 else "unclear",
            FORGERY_NAMES[tried[int(forged.argmax())].truth],
            int(forged.sum()),
            len({id(each.example) for each in tried if each.truth == Truth.GENUINE}),
            old,
            new,
            interval,
        )
    fields = {"fields": {"comparison": msgspec.to_builtins(result)}}
    if result.conclusion in ("worse", "not_measured"):
        _log.warning("warning: %s", result.in_words(), extra=fields)
    else:
        _log.info("%s", result.in_words(), extra=fields)
    return result


def _to_try(examples: Examples) -> Sequence[FusionExample]:
    """Genuine examples and one type of forgery. Training has cached the new model's features."""
    every = FusionBatches(examples.held_out, Settings()).for_validation()
    truths = [each.truth for each in every]
    by_known = truths.count(Truth.FORGED) >= FEWEST_FORGED or Truth.PRACTICE not in truths
    left_out = Truth.PRACTICE if by_known else Truth.FORGED
    genuine = dict.fromkeys(id(each.example) for each in every if each.truth == Truth.GENUINE)
    chosen = set(list(genuine)[:_MOST_GENUINE])
    return [
        each
        for each in every
        if each.truth != left_out and (each.truth == Truth.FORGED or id(each.example) in chosen)
    ]
