"""What federating gained one platform: its own model against the shared one, on its own data."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from kanhe._base.errors import InputError
from kanhe._base.files import write_file
from kanhe._base.progress import Progress, silent
from kanhe.evaluation.metrics import Interval, Resamples, interval_of, measures, roc_points
from kanhe.federation.party.trainer import train_alone
from kanhe.model.base import base_model
from kanhe.model.calibration import FEWEST_FORGED, Predictions, Truth
from kanhe.model.file import ModelFile
from kanhe.reports.charts import Chart, curve
from kanhe.reports.html import render_page
from kanhe.training.budget import Budget, flagged, spend
from kanhe.training.calibrate import held_out_examples
from kanhe.training.comparison import FORGERY_NAMES
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.data.fusion_batches import FusionExample
from kanhe.training.learners.inference import predict
from kanhe.training.learners.initialisation import Source, initial_model
from kanhe.training.plans import learner_for, make_plan
from kanhe.training.train import (
    LabelledManifest,
    check_has_genuine,
    check_learnable,
    check_output,
    prepare,
)

Conclusion = Literal["helped", "unclear", "hurt"]


class Comparison(NamedTuple):
    """The results on one type of forgery. Each pair of figures is (alone, federated)."""

    forgeries: str
    forged: int
    roc_auc: tuple[float, float]
    caught: tuple[float, float]
    """The share of forgeries that go to review within the budget."""
    gain: Interval
    """In ROC AUC: 95%, from resampling merchants."""
    chart: Chart
    base_roc_auc: float
    base_caught: float
    gain_over_base: Interval

    @property
    def conclusion(self) -> Conclusion:
        return "helped" if self.gain[0] > 0 else "hurt" if self.gain[1] < 0 else "unclear"


class Gain(NamedTuple):
    path: Path
    comparisons: list[Comparison]
    """The first one decides the conclusion."""
    errors: list[str]

    @property
    def conclusion(self) -> Conclusion:
        return self.comparisons[0].conclusion


def report(
    manifest: Path | str,
    *,
    model: Path | str,
    out: Path | str,
    alone: Path | str | None = None,
    budget: Budget | None = None,
    start: Source = None,
    labels_settled: datetime.date | None = None,
    progress: Progress = silent,
) -> Gain:
    """Write a private HTML page that compares `model` with one trained on `manifest` alone.

    The page shows the base model too.

    Args:
        manifest: The manifest that this platform trained with. Its held-out part is the test set.
        model: The federated model file.
        out: The HTML file to write.
        alone: A model trained on `manifest` alone. Without it, one is trained now, by the job's
            plan.
        budget: The platform's base rate and review budget. The defaults are 2% and 5%.
        start: The model file that the job started from, if that is not this kanhe's base model.
        labels_settled: Leave out submissions after this date. Give the same date as in training.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The page's path, the comparisons, and a `conclusion`: "helped", "unclear" or "hurt".

    Example:
        budget = kanhe.Budget(base_rate=0.002, review_budget=0.03)
        gain = kanhe.report("manifest.csv", model="model.kanhe", out="gain.html", budget=budget)
    """
    shared, listings = ModelFile.load(model), [LabelledManifest.read(manifest, labels_settled)]
    own, budget = ModelFile.load(alone) if alone else None, budget or Budget()
    check_output(out := Path(out), listings, model, alone, start, for_model=False)
    (examples,) = prepare(listings, progress, private=bool(shared.card.plan.privacy))
    fusion_examples = held_out_examples(examples, manifest, every_one=False)
    check_has_genuine(listings[0], examples)
    own = own or _train_alone(shared, examples, start, progress)
    predicted = [
        (predict(each, fusion_examples, progress), each) for each in (own, shared, base_model())
    ]
    spent = [
        spend(
            predictions,
            flagged(predictions, fusion_examples, each.card.calibration.edit_threshold),
            budget,
        )
        for predictions, each in predicted
    ]
    by_model, reviewed = (
        [predictions for predictions, _ in predicted],
        [each.reviewed for each in spent],
    )
    comparisons = [
        _compare(truth, fusion_examples, by_model, reviewed)
        for truth in FORGERY_NAMES
        if truth in by_model[0].truth
    ]
    comparisons.sort(key=lambda each: each.forged < FEWEST_FORGED)
    page = render_page(
        "gain.html",
        comparisons=comparisons,
        card=shared.card,
        budget=budget,
        by_findings=spent[1].by_findings,
        genuine=sum(not each.forged for each in examples.held_out),
        training=len(examples.training),
        synthetic=examples.synthetic,
    )
    write_file(out, page)
    return Gain(out, comparisons, examples.errors)


def _train_alone(
    shared: ModelFile, examples: Examples, start: Source, progress: Progress
) -> ModelFile:
    plan, settings = shared.card.plan, Settings.of(shared.card.plan)
    # Alone, a platform needs no noise. And another version's plan cannot be followed exactly.
    if plan.privacy or plan.model.settings != settings.for_job():
        initial_model(settings, start)  # It raises if that is not what the job started from.
        plan = make_plan(
            synthetic=examples.synthetic,
            files=len(examples.training),
            seed=settings.seed,
            fusion=settings.fusion,
            practice=bool(settings.practice),
            start=start,
        )
    try:
        check_learnable(plan, [examples])
    except InputError as error:
        raise InputError(f"alone, {error}") from None
    learner = learner_for(plan, examples, start)
    outcome = train_alone(plan, learner, lambda _, *count: progress("Training alone", *count))
    return ModelFile.parse(learner.export(outcome), "the model trained alone")


def _compare(
    truth: Truth,
    fusion_examples: Sequence[FusionExample],
    by_model: Sequence[Predictions],
    reviewed: Sequence[np.ndarray],
) -> Comparison:
    chosen = np.isin(by_model[0].truth, (truth, Truth.GENUINE))
    forged, scores = by_model[0].truth[chosen] == truth, [each.logits[chosen] for each in by_model]
    merchants = np.array([each.example.merchant for each in fusion_examples])[chosen]
    resamples = Resamples(merchants, forged)
    alone, federated, base = (measures(forged, each, resamples)[:, 0] for each in scores)
    caught = [float(each[chosen][forged].mean()) for each in reviewed]
    curves = [
        curve("Federated", "s0", *roc_points(forged, scores[1])),
        curve("Alone", "s1", *roc_points(forged, scores[0])),
        curve("Base model", "s4", *roc_points(forged, scores[2])),
    ]
    return Comparison(
        FORGERY_NAMES[truth],
        int(forged.sum()),
        (float(alone[0]), float(federated[0])),
        (caught[0], caught[1]),
        interval_of((federated - alone)[1:]),
        Chart(FORGERY_NAMES[truth].capitalize(), "Genuine submissions flagged", "Caught", curves),
        float(base[0]),
        caught[2],
        interval_of((federated - base)[1:]),
    )
