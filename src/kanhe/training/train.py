"""Training alone, and the steps that every way of training shares."""

import datetime
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self, Unpack

from kanhe._base.errors import InputError, UsageError
from kanhe._base.outputs import prepare_output, same_file, write_model
from kanhe._base.progress import Progress, silent
from kanhe.documents.manifest import read_manifest
from kanhe.documents.submission import Submission
from kanhe.features.pipeline.extractor import FeatureExtractor
from kanhe.federation.party.trainer import train_alone
from kanhe.model.file import Card, ModelFile
from kanhe.protocol.job import Plan
from kanhe.training.comparison import StartComparison, compare_with_start
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples, gather_examples, labelled
from kanhe.training.data.detector_batches import with_text
from kanhe.training.data.leakage import leak_in
from kanhe.training.learners.initialisation import Source, starting_model
from kanhe.training.plans import PlanOptions, learner_for, make_plan

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    path: Path
    card: Card
    errors: list[str]
    """The submissions that were left out, each with its cause."""
    comparisons: list[StartComparison] = field(default_factory=list)
    """For each manifest, the model against the one that training started from."""


class LabelledManifest(NamedTuple):
    """A manifest's labelled submissions."""

    manifest: Path
    submissions: list[Submission]

    @classmethod
    def read(cls, manifest: Path | str, settled: datetime.date | None = None) -> Self:
        submissions = read_manifest(manifest)
        if settled and not any(each.submitted_at or each.error for each in submissions):
            raise InputError(f"--labels-settled needs dates, and {manifest} has no submitted_at")
        return cls(Path(manifest), labelled(submissions, settled))


def train(
    manifest: Path | str,
    *,
    out: Path | str,
    labels_settled: datetime.date | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[PlanOptions],
) -> Trained:
    """Train on one platform's data alone. This is the baseline for a federated model.

    Args:
        manifest: The manifest of labelled submissions. Genuine ones are enough.
        out: The model file to write.
        labels_settled: Leave out submissions after this date, as their labels may still change.
        scheduler: The address of a Dask scheduler whose workers read the files.
        progress: Called as `progress(stage, done, total)`.
        **options: The training options of `make_plan`, such as `rounds`, `seed` and `start`.

    Returns:
        The model's path and card, the submissions that were left out, and `comparisons` with the
        starting model on held-out data. A worse result is also logged as a warning.

    Example:
        trained = kanhe.train("manifest.csv", out="alone.kanhe", seed=1)
        left_out = trained.errors
    """
    listings = [LabelledManifest.read(manifest, labels_settled)]
    check_output(out := Path(out), listings, options.get("start"))
    plan = make_plan(synthetic=all_synthetic(listings), files=count_files(listings), **options)
    (examples,) = prepare(listings, progress, scheduler)
    check_has_genuine(listings[0], examples)
    check_learnable(plan, [examples])
    learner = learner_for(plan, examples, options.get("start"))
    write_model(out, learner.export(train_alone(plan, learner, progress)))
    return compared(out, options.get("start"), listings, [examples], progress)


def compared(
    out: Path,
    start: Source,
    listings: Sequence[LabelledManifest],
    gathered: Sequence[Examples],
    progress: Progress,
) -> Trained:
    """The result of training, after the model in `out` has been tried against its start."""
    model, earlier = ModelFile.load(out), starting_model(start)
    if model.card.calibration.edit_threshold is None:
        _log.warning(
            "warning: the new model raises no edit findings, as its detector has no threshold. "
            "`kanhe calibrate` sets one from unlabelled uploads"
        )
    comparisons = [
        compare_with_start(model, earlier, listing.manifest, examples, progress)
        for listing, examples in zip(listings, gathered, strict=True)
    ]
    errors = [error for each in gathered for error in each.errors]
    return Trained(out, model.card, errors, comparisons)


def check_output(
    out: Path,
    listings: Sequence[LabelledManifest],
    *models: Path | str | None,
    for_model: bool = True,
) -> None:
    """Refuse an `out` that would overwrite a manifest, or one of the `models` that are read."""
    if any(each and same_file(out, each) for each in models):
        raise UsageError("--out would overwrite the model that this command reads; choose another")
    if any(same_file(out, manifest) for manifest, _ in listings):
        raise UsageError(f"{out} would overwrite the manifest")
    prepare_output(out, for_model=for_model)


def prepare(
    listings: Sequence[LabelledManifest],
    progress: Progress = silent,
    scheduler: str | None = None,
    **how: bool,
) -> list[Examples]:
    """Read every platform's files. `how` is passed to `gather_examples`."""
    with FeatureExtractor(scheduler=scheduler) as extractor:
        gathered = [
            gather_examples(manifest, listed, extractor, progress, **how)
            for manifest, listed in listings
        ]
    for listing, examples in zip(listings, gathered, strict=True):
        for error in examples.errors:
            _log.warning("left out: %s", error)
        if leak := leak_in(examples.metadata):
            _log.warning("warning: in %s, %s", listing.manifest, leak)
    return gathered


def count_files(listings: Sequence[LabelledManifest]) -> int:
    return sum(len(each.uploads) for _, submissions in listings for each in submissions)


def all_synthetic(listings: Sequence[LabelledManifest]) -> bool:
    return all(each.synthetic or each.error for _, submissions in listings for each in submissions)


def check_has_genuine(listing: LabelledManifest, examples: Examples) -> None:
    if all(each.forged for each in examples.training):
        raise InputError(
            f"in {listing.manifest}, no row to train on is labelled genuine (0), so the model "
            "would learn that whatever comes from this platform is forged; add genuine submissions"
        )


def check_learnable(plan: Plan, gathered: Sequence[Examples]) -> None:
    examples = [each for party in gathered for each in party.training]
    if any(each.forged for each in examples):
        return
    if not Settings.of(plan).practice:
        cause = "no row to train on is labelled forged (1), and practice edits are off"
    elif not any(map(with_text, examples)):
        cause = "no row to train on is labelled forged (1), and no file has text to practise on"
    else:
        return
    raise InputError(f"there is nothing to learn from: {cause}")
