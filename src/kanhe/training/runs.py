"""Training alone, and the steps that every way of training shares."""

import datetime
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, Unpack

from kanhe._base.errors import InputError, UsageError
from kanhe._base.files import prepare_output, write_file
from kanhe._base.progress import Progress, silent
from kanhe.documents.manifest import read_manifest
from kanhe.documents.submission import Submission
from kanhe.features.examiner import Examiner
from kanhe.federation.course import train_alone
from kanhe.model.file import Card, ModelFile
from kanhe.protocol.job import Plan
from kanhe.training.drills import with_text
from kanhe.training.examples import ORIGINALS, Examples, gather_examples, labelled
from kanhe.training.metadata import leak_in
from kanhe.training.plans import PlanOptions, learner_for, make_plan
from kanhe.training.settings import Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    path: Path
    card: Card
    errors: list[str]
    """The submissions that were left out, each with its cause."""


class Listing(NamedTuple):
    """A manifest's labelled submissions."""

    manifest: Path
    submissions: list[Submission]

    @classmethod
    def read(cls, manifest: Path | str, settled: datetime.date | None = None) -> Self:
        return cls(Path(manifest), labelled(read_manifest(manifest), settled))


def train(
    manifest: Path | str,
    *,
    out: Path | str,
    labels_settled: datetime.date | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[PlanOptions],
) -> Trained:
    """Train on one platform's data alone: the baseline that federating must beat."""
    listings = [Listing.read(manifest, labels_settled)]
    check_output(out := Path(out), listings)
    plan = make_plan(synthetic=all_synthetic(listings), files=count_files(listings), **options)
    (examples,) = prepare(listings, progress, scheduler)
    need_lessons(plan, [examples])
    learner = learner_for(plan, examples, options.get("start"), options.get("backbone"))
    write_file(out, learner.export(train_alone(plan, learner, progress)))
    return Trained(out, ModelFile.load(out).card, examples.errors)


def check_output(out: Path, listings: Sequence[Listing], *models: Path | str | None) -> None:
    if out.exists() and any(each and out.samefile(each) for each in models):
        raise UsageError("--out would overwrite the model, which an audit of its job needs")
    for manifest, _ in listings:
        if out.exists() and out.samefile(manifest):
            raise UsageError(f"{out} would overwrite the manifest")
    prepare_output(out)


def prepare(
    listings: Sequence[Listing],
    progress: Progress = silent,
    scheduler: str | None = None,
    **how: bool,
) -> list[Examples]:
    """Read every platform's files. `how` is passed to `gather_examples`."""
    with Examiner(ORIGINALS, scheduler=scheduler) as examiner:
        gathered = [
            gather_examples(manifest, listed, examiner, progress, **how)
            for manifest, listed in listings
        ]
    for listing, examples in zip(listings, gathered, strict=True):
        for error in examples.errors:
            _log.warning("left out: %s", error)
        if leak := leak_in(examples.metadata):
            _log.warning("warning: in %s, %s", listing.manifest, leak)
    return gathered


def count_files(listings: Sequence[Listing]) -> int:
    return sum(len(each.uploads) for _, submissions in listings for each in submissions)


def all_synthetic(listings: Sequence[Listing]) -> bool:
    return all(each.synthetic or each.error for _, submissions in listings for each in submissions)


def need_lessons(plan: Plan, gathered: Sequence[Examples]) -> None:
    examples = [each for party in gathered for each in party.training]
    if all(each.forged for each in examples):
        cause = "no row to train on is labelled genuine (0)"
    elif any(each.forged for each in examples):
        return
    elif not Settings.of(plan).practice:
        cause = "no row to train on is labelled forged (1), and practice edits are off"
    elif not any(map(with_text, examples)):
        cause = "no row to train on is labelled forged (1), and no file has text to practise on"
    else:
        return
    raise InputError(f"there is nothing to learn from: {cause}")
