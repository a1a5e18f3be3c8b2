"""Fitting a model to one platform: its edit threshold, its base rate and its review budget."""

import datetime
import logging
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kanhe._base.errors import InputError, SettingError, UsageError
from kanhe._base.outputs import write_model
from kanhe._base.progress import Progress, silent
from kanhe.documents.manifest import read_manifest
from kanhe.documents.submission import Submission
from kanhe.model import calibration
from kanhe.model.base import BASE, BASE_PATH, NONE, ModelSource, is_base, load_model
from kanhe.model.calibration import (
    ASSUMED_BASE_RATE,
    FALSE_EDIT_RATE,
    FEWEST_IN_TAIL,
    Calibration,
    Truth,
)
from kanhe.model.edit_threshold import edit_threshold, fewest_submissions
from kanhe.model.file import ModelFile
from kanhe.training import traffic
from kanhe.training.budget import Budget, flagged, spend
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples, has_label
from kanhe.training.data.fusion_batches import FusionBatches, FusionExample
from kanhe.training.data.variants import Treatment
from kanhe.training.learners.inference import predict
from kanhe.training.train import LabelledManifest, Trained, check_output, prepare

_log = logging.getLogger(__name__)
_HIGHEST_EDIT_RATE = 0.1


class _Fitted(NamedTuple):
    calibration: Calibration
    by_findings: float
    """The share of submissions that goes to review whatever the threshold."""
    errors: list[str]


def calibrate(
    manifest: Path | str | Sequence[Path | str],
    *,
    out: Path | str,
    model: ModelSource = BASE,
    base_rate: float | None = None,
    review_budget: float = Budget.review_budget,
    edit_rate: float | None = None,
    ignore_labels: bool = False,
    unseen: bool = False,
    labels_settled: datetime.date | None = None,
    progress: Progress = silent,
) -> Trained:
    """Write a copy of `model` with this platform's own thresholds. Nothing is sent.

    Without labels, the submissions are taken to be mostly genuine, and set the edit threshold and
    the review threshold. With labels, the risk is fitted too.

    Args:
        manifest: A manifest. Or a folder, or a list of files and folders, in which each file is an
            unlabelled submission. Of a manifest with labels, a trained model uses only what its
            training held out, unless `unseen` is set.
        out: Where to write the copy. It cannot be `model`.
        model: The model file to calibrate. The default is the base model.
        base_rate: The share of this platform's submissions that are forged, such as 0.002. The
            default is 0.02 with labels, and otherwise the model's own.
        review_budget: The share of submissions that it can review, such as 0.03.
        edit_rate: The share of genuine submissions that may get an edit finding. The default is
            0.015.
        ignore_labels: Whether to use every row of the manifest as if it had no label.
        unseen: Whether the model has seen none of a labelled manifest. All of it is then used.
        labels_settled: Leave out submissions after this date. Give the same date as in training.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The new file's path and card, and the submissions that were left out.

    Example:
        ours = kanhe.calibrate("uploads/", out="ours.kanhe", review_budget=0.03)
        threshold = ours.card.calibration.review_threshold
    """
    budget = Budget(ASSUMED_BASE_RATE if base_rate is None else base_rate, review_budget)
    if edit_rate is not None and not 0 < edit_rate <= _HIGHEST_EDIT_RATE:
        raise SettingError("the edit rate is a share above 0 and up to 0.1, such as 0.015 for 1.5%")
    if model in (NONE, None):
        raise UsageError(
            "the checks alone have nothing to calibrate; name a model, or leave it out"
        )
    shared, (table, submissions) = load_model(model), _read(manifest)
    listings = [LabelledManifest(table, submissions)] if table else []
    check_output(out := Path(out), listings, BASE_PATH if model == BASE else Path(model))
    if table and not ignore_labels and any(map(has_label, submissions)):
        listing = LabelledManifest.read(table, labels_settled)
        fitted = _with_labels(
            listing, shared, budget, edit_rate, unseen or is_base(shared), progress
        )
    elif labels_settled:
        raise UsageError("--labels-settled needs labels, and none are used here")
    else:
        rate = edit_rate or FALSE_EDIT_RATE
        fitted = _without_labels(submissions, shared, base_rate, review_budget, rate, progress)
    if fitted.by_findings > review_budget:
        _log.warning(
            "warning: findings alone send %.1f%% to review, which is over the budget",
            100 * fitted.by_findings,
        )
    count = fitted.calibration.unlabelled or fitted.calibration.genuine
    _warn_if_rough("review threshold", count, review_budget)
    origin = shared.card.calibrated_from or shared.digest
    card = replace(shared.card, calibration=fitted.calibration, calibrated_from=origin)
    write_model(out, ModelFile(card, shared.tensors).to_bytes())
    return Trained(out, card, fitted.errors)


def _read(given: Path | str | Sequence[Path | str]) -> tuple[Path | None, list[Submission]]:
    """The manifest, if that is what was given, and the submissions."""
    paths = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    if len(paths) == 1 and not paths[0].is_dir():
        if paths[0].suffix.lower() not in traffic.DOCUMENT_SUFFIXES:
            return paths[0], read_manifest(paths[0])
    elif table := next((each for each in paths if each.suffix.lower() in (".csv", ".xlsx")), None):
        raise UsageError(f"give either one manifest, or files and folders; {table} is a manifest")
    return None, traffic.submissions_in(paths)


def _without_labels(
    submissions: Sequence[Submission],
    shared: ModelFile,
    base_rate: float | None,
    review_budget: float,
    edit_rate: float,
    progress: Progress,
) -> _Fitted:
    traffic.need_enough(len(submissions), edit_rate, "submissions")
    own = shared.card.calibration
    own = own.with_base_rate(base_rate) if base_rate else own
    model = ModelFile(replace(shared.card, calibration=own), shared.tensors)
    scores = traffic.score_traffic(submissions, model, progress)
    fitted, by_findings = traffic.with_thresholds(own, scores, edit_rate, review_budget)
    _warn_if_rough("edit threshold", fitted.unlabelled, edit_rate)
    return _Fitted(fitted, by_findings, scores.errors)


def _with_labels(
    listing: LabelledManifest,
    shared: ModelFile,
    budget: Budget,
    edit_rate: float | None,
    unseen: bool,
    progress: Progress,
) -> _Fitted:
    private, before = bool(shared.card.plan.privacy) and not unseen, shared.card.calibration
    (examples,) = prepare([listing], progress, private=private, hold_out_all=unseen)
    fusion_examples = held_out_examples(examples, listing.manifest, every_one=True)
    predictions = predict(shared, fusion_examples, progress)
    fitted = calibration.fit(calibration.histograms(predictions), budget.base_rate)
    as_they_are = [each.variants[0].treatment == Treatment.NONE for each in fusion_examples]
    logits = predictions.edit_logits[(predictions.truth == Truth.GENUINE) & as_they_are]
    threshold, rate = before.edit_threshold, edit_rate or FALSE_EDIT_RATE
    # A trained model's threshold came from its parties' documents, and may rest on more of them.
    fewest = max(fewest_submissions(rate), 0 if is_base(shared) else before.genuine)
    if edit_rate or (threshold is not None and len(logits) >= fewest):
        traffic.need_enough(len(logits), rate, "genuine submissions that the model has not seen")
        threshold = edit_threshold(logits, rate, most_forged=0)
        _warn_if_rough("edit threshold", len(logits), rate)
    elif threshold is not None:
        _log.info("the edit threshold stays, as a new one needs %d genuine submissions", fewest)
    outcome = spend(predictions, flagged(predictions, fusion_examples, threshold), budget)
    fitted = replace(
        fitted,
        edit_threshold=threshold,
        review_budget=budget.review_budget,
        review_threshold=round(float(fitted.risk(np.array(outcome.threshold))), 6),
    )
    return _Fitted(fitted, outcome.by_findings, examples.errors)


def _warn_if_rough(what: str, count: int, share: float) -> None:
    if count * share < FEWEST_IN_TAIL:
        _log.warning(
            "warning: %d submissions set the %s only roughly; a share of %g%% needs %d",
            *(count, what, 100 * share, math.ceil(FEWEST_IN_TAIL / share)),
        )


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
