"""Training alone, and the steps that every way of training shares."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kanhe._base.errors import InputError, UsageError
from kanhe._base.files import prepare_output, write_file
from kanhe._base.progress import Progress, silent
from kanhe.documents.manifest import read_manifest
from kanhe.features.examiner import Examiner
from kanhe.federation.course import train_alone
from kanhe.model.file import Card, ModelFile
from kanhe.protocol.job import Optimiser, Stop
from kanhe.training.examples import Examples, gather_examples
from kanhe.training.plans import make_plan
from kanhe.training.recipe import DEFAULT_OPTIMISER, DEFAULT_STOP
from kanhe.training.risk_learner import RiskLearner, Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    path: Path
    card: Card
    errors: list[str]
    """The submissions that were left out, each with its cause."""


def train(
    manifest: Path | str,
    *,
    out: Path | str,
    rounds: int | None = None,
    seed: int = 0,
    start: Path | str | None = None,
    optimiser: Optimiser = DEFAULT_OPTIMISER,
    stop: Stop = DEFAULT_STOP,
    progress: Progress = silent,
) -> Trained:
    """Train on one platform's data alone: the baseline that federating must beat."""
    plan = make_plan(rounds=rounds, seed=seed, start=start, optimiser=optimiser, stop=stop)
    (examples,) = prepare([Path(manifest)], out := Path(out), progress)
    need_both_classes([examples])
    learner = RiskLearner(examples, Settings.of(plan), start)
    write_file(out, learner.export(train_alone(plan, learner, progress)))
    return Trained(out, ModelFile.load(out).card, examples.errors)


def prepare(
    manifests: Sequence[Path], out: Path, progress: Progress, *, private: bool = False
) -> list[Examples]:
    """Read every platform's files, after the quick checks that would waste that work."""
    for manifest in manifests:
        read_manifest(manifest)
        if out.exists() and out.samefile(manifest):
            raise UsageError(f"the model would overwrite the manifest {manifest}")
    prepare_output(out)
    with Examiner() as examiner:
        gathered = [
            gather_examples(manifest, examiner, progress, private=private) for manifest in manifests
        ]
    for error in (error for each in gathered for error in each.errors):
        _log.warning("left out: %s", error)
    return gathered


def need_both_classes(gathered: Sequence[Examples]) -> None:
    labels = {example.forged for each in gathered for example in each.training}
    if len(labels) < 2:
        missing = "genuine (0)" if True in labels else "forged (1)"
        raise InputError(
            f"there is nothing to learn from: no row to train on is labelled {missing}"
        )
