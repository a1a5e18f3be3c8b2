"""A whole federation on this machine, with a party for each manifest."""

import datetime
import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import msgspec

from kanhe._base.errors import InputError, UsageError
from kanhe._base.outputs import write_model
from kanhe._base.paths import home
from kanhe._base.progress import Progress, silent
from kanhe.attestation.quoting import source_measurement
from kanhe.features.pipeline.extractor import FeatureExtractor
from kanhe.federation.job.ledger import ledger_path
from kanhe.federation.simulation import check_locally, run_locally
from kanhe.protocol.encoding import digest
from kanhe.protocol.job import Aggregation, Plan
from kanhe.training import train
from kanhe.training.config.defaults import aggregation_for
from kanhe.training.data.dataset import Examples, gather_examples
from kanhe.training.learners.risk_learner import RiskLearner
from kanhe.training.plans import PlanOptions, learner_for, make_plan
from kanhe.training.train import LabelledManifest, Trained


class PartyArguments(msgspec.Struct):
    manifest: str
    plan: Plan
    start: str | None = None
    labels_settled: datetime.date | None = None


def simulate(
    manifests: Sequence[Path | str],
    *,
    out: Path | str,
    protection: str = "simulated",
    aggregation: Aggregation | None = None,
    epsilon: float | None = None,
    delta: float = 1e-5,
    labels_settled: datetime.date | None = None,
    scheduler: str | None = None,
    state: Path | str | None = None,
    progress: Progress = silent,
    **options: Unpack[PlanOptions],
) -> Trained:
    """Run a whole federation on this machine, with a party for each manifest.

    An interrupted run resumes when it is called again with the same arguments.

    Args:
        manifests: Two or more manifests of labelled submissions.
        out: The model file to write. The job and its receipts are written beside it.
        protection: "simulated" for a simulated enclave, or "masked" for secure aggregation.
        aggregation: How the parties' gradients are combined. The default is the mean.
        epsilon: The differential privacy budget for each merchant. None turns privacy off.
        delta: The delta of differential privacy. It is used only with `epsilon`.
        labels_settled: Leave out submissions after this date, as their labels may still change.
        scheduler: The address of a Dask scheduler whose workers read the files.
        state: A folder in which to keep the members' state. By default it is removed at the end.
        progress: Called as `progress(stage, done, total)`.
        **options: The training options of `make_plan`, such as `rounds`, `seed` and `start`.

    Returns:
        The model's path and card, the submissions that were left out, and `comparisons` with the
        starting model on held-out data. A worse result is also logged as a warning.

    Example:
        data = kanhe.synthesise("data")
        trained = kanhe.simulate(data.parties, out="model.kanhe")
    """
    if isinstance(manifests, str) or len(manifests) < 2:
        raise UsageError("a federation needs at least two manifests; for one, use `kanhe train`")
    listings, private = (
        [LabelledManifest.read(each, labels_settled) for each in manifests],
        bool(epsilon),
    )
    train.check_output(out := Path(out), listings, options.get("start"))
    some_synthetic = any(each.synthetic for _, listed in listings for each in listed)
    plan = make_plan(
        epsilon=epsilon,
        delta=delta,
        synthetic=some_synthetic if private else train.all_synthetic(listings),
        files=train.count_files(listings),
        **options,
    )
    aggregation = aggregation_for(protection, aggregation, plan)
    check_locally(plan, len(listings), protection, aggregation)
    gathered = train.prepare(listings, progress, scheduler, private=private)
    _check_parties(listings, gathered)
    train.check_learnable(plan, gathered)
    data = [each.fingerprint() for each in gathered]
    place = os.path.realpath(out)
    inputs = digest("simulation", plan, protection, aggregation, data, place, source_measurement())
    directory = Path(state or home() / "simulations" / inputs.hex()[:32])
    start = str(file) if (file := options.get("start")) else None
    parties_arguments = [
        PartyArguments(str(each), plan, start, labels_settled) for each in manifests
    ]
    arguments = [msgspec.json.encode(given).decode() for given in parties_arguments]
    model = run_locally(
        plan,
        local_party,
        arguments,
        directory=directory,
        protection=protection,
        aggregation=aggregation,
        progress=progress,
    )
    beside = {job_path(out): directory / "job.toml", ledger_path(out): ledger_path(model)}
    write_model(out, model.read_bytes(), {path: each.read_bytes() for path, each in beside.items()})
    if state is None:
        shutil.rmtree(directory)
    return train.compared(out, start, listings, gathered, progress)


def _check_parties(listings: Sequence[LabelledManifest], gathered: Sequence[Examples]) -> None:
    files = []
    for listing, examples in zip(listings, gathered, strict=True):
        train.check_has_genuine(listing, examples)
        files.append((listing.manifest, examples.files()))
    for (one, ours), (other, theirs) in itertools.combinations(files, 2):
        if 2 * len(ours & theirs) > min(len(ours), len(theirs)):
            raise InputError(
                f"{one} and {other} list mostly the same files, which would count twice; "
                "give each party its own documents"
            )


def job_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.job.toml")


def local_party(argument: str) -> RiskLearner:
    given = msgspec.json.decode(argument, type=PartyArguments)
    listing = LabelledManifest.read(given.manifest, given.labels_settled)
    with FeatureExtractor(workers=1) as extractor:
        examples = gather_examples(*listing, extractor, private=bool(given.plan.privacy))
    return learner_for(given.plan, examples, given.start)
