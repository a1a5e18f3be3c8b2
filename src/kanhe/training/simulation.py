"""A whole federation on this machine, with a party for each manifest."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from kanhe._base.errors import UsageError
from kanhe._base.files import write_file
from kanhe._base.paths import home
from kanhe._base.progress import Progress, silent
from kanhe.attestation.quoting import source_measurement
from kanhe.documents.manifest import read_manifest
from kanhe.features.examiner import Examiner
from kanhe.federation.ledger import ledger_path
from kanhe.federation.local import check_locally, run_locally
from kanhe.model.file import ModelFile
from kanhe.protocol.encoding import digest
from kanhe.protocol.job import Aggregation, Optimiser, Stop
from kanhe.training.examples import gather_examples
from kanhe.training.plans import make_plan
from kanhe.training.recipe import DEFAULT_OPTIMISER, DEFAULT_STOP, aggregation_for
from kanhe.training.risk_learner import RiskLearner, Settings
from kanhe.training.runs import Trained, need_both_classes, prepare


class _PartyOrder(msgspec.Struct):
    manifest: str
    settings: Settings
    start: str | None
    private: bool


def simulate(
    manifests: Sequence[Path | str],
    *,
    out: Path | str,
    rounds: int | None = None,
    seed: int = 0,
    start: Path | str | None = None,
    optimiser: Optimiser = DEFAULT_OPTIMISER,
    stop: Stop = DEFAULT_STOP,
    protection: str = "simulated",
    aggregation: Aggregation | None = None,
    epsilon: float | None = None,
    delta: float = 1e-5,
    state: Path | str | None = None,
    progress: Progress = silent,
) -> Trained:
    """Run a whole federation on this machine, with a party for each manifest.

    The job and its receipts are written beside `out`. An interrupted run resumes. The members'
    state is removed at the end, unless `state` names a folder for it.
    """
    if isinstance(manifests, str) or len(manifests) < 2:
        raise UsageError("a federation needs at least two manifests; for one, use `kanhe train`")
    paths, private = [Path(each) for each in manifests], epsilon is not None
    synthetic = private and any(each.synthetic for path in paths for each in read_manifest(path))
    plan = make_plan(
        rounds=rounds,
        seed=seed,
        start=start,
        optimiser=optimiser,
        stop=stop,
        epsilon=epsilon,
        delta=delta,
        synthetic=synthetic,
    )
    aggregation = aggregation_for(protection, aggregation)
    check_locally(plan, len(paths), protection, aggregation)
    gathered = prepare(paths, out := Path(out), progress, private=private)
    need_both_classes(gathered)
    data = [each.fingerprint() for each in gathered]
    inputs = digest(
        "simulation", plan, protection, aggregation, data, str(out.resolve()), source_measurement()
    )
    directory = Path(state or home() / "simulations" / inputs.hex()[:32])
    orders = [
        _PartyOrder(str(each), Settings.of(plan), None if start is None else str(start), private)
        for each in paths
    ]
    arguments = [msgspec.json.encode(order).decode() for order in orders]
    model = run_locally(
        plan,
        _party,
        arguments,
        directory=directory,
        protection=protection,
        aggregation=aggregation,
        progress=progress,
    )
    write_file(job_path(out), (directory / "job.toml").read_bytes(), private=False)
    write_file(ledger_path(out), ledger_path(model).read_bytes(), private=False)
    write_file(out, model.read_bytes())
    if state is None:
        shutil.rmtree(directory)
    errors = [error for each in gathered for error in each.errors]
    return Trained(out, ModelFile.load(out).card, errors)


def job_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.job.toml")


def _party(argument: str) -> RiskLearner:
    order = msgspec.json.decode(argument, type=_PartyOrder)
    with Examiner(workers=1) as examiner:
        examples = gather_examples(Path(order.manifest), examiner, private=order.private)
    return RiskLearner(examples, order.settings, order.start)
