"""Fitting a shared model to one platform: its base rate, and its review budget."""

import datetime
import logging
import math
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from kanhe._base.errors import InputError
from kanhe._base.outputs import write_model
from kanhe._base.progress import Progress, silent
from kanhe.model import calibration
from kanhe.model.calibration import Truth
from kanhe.model.file import ModelFile
from kanhe.training.budget import Budget, flagged, spend
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.data.fusion_batches import FusionBatches, FusionExample
from kanhe.training.learners.inference import predict
from kanhe.training.train import LabelledManifest, Trained, check_output, prepare

_log = logging.getLogger(__name__)
_FEWEST_REVIEWED = 5


def calibrate(
    manifest: Path | str,
    *,
    model: Path | str,
    out: Path | str,
    base_rate: float,
    review_budget: float,
    unseen: bool = False,
    labels_settled: datetime.date | None = None,
    progress: Progress = silent,
) -> Trained:
    """Write a copy of `model` with this platform's own risks and thresholds. Nothing is sent.

    Args:
        manifest: The manifest that the model was trained on. Only the submissions that training
            held out are used, unless `unseen` is set.
        model: The model file to calibrate.
        out: Where to write the copy. It cannot be `model`.
        base_rate: The share of this platform's submissions that are forged, such as 0.002.
        review_budget: The share of submissions that it can review, such as 0.03.
        unseen: Whether the model has seen none of `manifest`. All of it is then used.
        labels_settled: Leave out submissions after this date. Give the same date as in training.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The new file's path and card, and the submissions that were left out.

    Example:
        ours = kanhe.calibrate(
            "manifest.csv",
            model="model.kanhe",
            out="ours.kanhe",
            base_rate=0.002,
            review_budget=0.03,
        )
        threshold = ours.card.calibration.review_threshold
    """
    budget, shared = Budget(base_rate, review_budget), ModelFile.load(model)
    listings, card = [LabelledManifest.read(manifest, labels_settled)], shared.card
    check_output(out := Path(out), listings, model)
    (examples,) = prepare(
        listings, progress, private=bool(card.plan.privacy) and not unseen, hold_out_all=unseen
    )
    fusion_examples = held_out_examples(examples, manifest, every_one=True)
    predictions = predict(shared, fusion_examples, progress)
    fitted = calibration.fit(calibration.histograms(predictions), base_rate)
    if card.calibration.edit_threshold is None or fitted.genuine < card.calibration.genuine:
        # Keep the shared model's threshold: it was fitted on more documents, or it is off.
        fitted = replace(fitted, edit_threshold=card.calibration.edit_threshold)
    outcome = spend(
        predictions, flagged(predictions, fusion_examples, fitted.edit_threshold), budget
    )
    if outcome.by_findings > review_budget:
        _log.warning(
            "warning: findings alone send %.1f%% to review, which is over the budget",
            100 * outcome.by_findings,
        )
    if fitted.genuine * review_budget < _FEWEST_REVIEWED:
        _log.warning(
            "warning: %d genuine submissions set the threshold only roughly; this budget needs %d",
            *(fitted.genuine, math.ceil(_FEWEST_REVIEWED / review_budget)),
        )
    threshold = round(float(fitted.risk(np.array(outcome.threshold))), 6)
    card = replace(
        card,
        calibration=replace(fitted, review_budget=review_budget, review_threshold=threshold),
        calibrated_from=card.calibrated_from or shared.digest,
    )
    write_model(out, ModelFile(card, shared.tensors).to_bytes())
    return Trained(out, card, examples.errors)


def held_out_examples(
    examples: Examples, manifest: Path | str, *, every_one: bool
) -> list[FusionExample]:
    fusion_examples = FusionBatches(examples.held_out, Settings()).for_validation(
        every_one=every_one
    )
    truths = {each.truth for each in fusion_examples}
    if Truth.GENUINE not in truths or len(truths) < 2:
        raise InputError(
            f"{manifest} has no genuine submissions with text among those held out of training; "
            "nothing is held out of fewer than 20"
        )
    return fusion_examples
