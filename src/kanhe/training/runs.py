"""The three ways to train: alone, in a federation on this machine, and as a party to a job."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kanhe._base.errors import InputError, UsageError
from kanhe._base.files import prepare_output, write_file
from kanhe._base.paths import home
from kanhe._base.progress import Progress, silent
from kanhe.attestation.quoting import source_measurement
from kanhe.documents.manifest import read_manifest
from kanhe.features.examiner import Examiner
from kanhe.federation.course import train_alone
from kanhe.federation.identity import Identity
from kanhe.federation.learner import check_model
from kanhe.federation.ledger import ledger_path
from kanhe.federation.local import check_locally, run_locally
from kanhe.federation.party import party_name, run_party
from kanhe.federation.privacy.accounting import with_privacy
from kanhe.model.file import Card, ModelFile
from kanhe.protocol.encoding import digest
from kanhe.protocol.job import Aggregation, Job, Optimiser, Plan, Stop
from kanhe.training.examples import Examples, gather_examples
from kanhe.training.recipe import DEFAULT_OPTIMISER, DEFAULT_STOP, aggregation_for
from kanhe.training.risk_learner import RiskLearner, Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    path: Path
    card: Card
    errors: list[str]
    """The submissions that were left out, each with its cause."""


class _PartyOrder(msgspec.Struct):
    manifest: str
    settings: Settings
    start: str | None
    private: bool


def make_plan(
    *,
    rounds: int | None = None,
    seed: int = 0,
    start: Path | str | None = None,
    optimiser: Optimiser = DEFAULT_OPTIMISER,
    stop: Stop = DEFAULT_STOP,
    epsilon: float | None = None,
    delta: float = 1e-5,
    synthetic: bool = False,
) -> Plan:
    """The plan for kanhe's model, from random weights or from the model file `start`.

    `epsilon` asks for differential privacy. A party can then send no plain word on whether its data
    is synthetic, so the plan must say it.
    """
    stop = stop if rounds is None else msgspec.structs.replace(stop, max_rounds=rounds)
    if seed < 0:
        raise UsageError("the seed cannot be negative")
    model = RiskLearner(Examples(), Settings(seed, synthetic=int(synthetic)), _path(start)).model
    try:
        plan = msgspec.convert(msgspec.to_builtins(Plan(model, optimiser, stop)), Plan)
    except msgspec.ValidationError as error:
        raise UsageError(f"the training options are not valid: {error}") from None
    return plan if epsilon is None else with_privacy(plan, epsilon, delta)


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
    _need_both_classes([examples])
    learner = RiskLearner(examples, Settings.of(plan), _path(start))
    write_file(out, learner.export(train_alone(plan, learner, progress)))
    return Trained(out, ModelFile.load(out).card, examples.errors)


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
    _need_both_classes(gathered)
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


def join(
    job: Job,
    manifest: Path | str,
    *,
    identity: Identity,
    out: Path | str,
    start: Path | str | None = None,
    state: Path | str | None = None,
    address: str | None = None,
    proxy: str | None = None,
    progress: Progress = silent,
) -> Trained:
    """Take part in `job` with one platform's data. Calling this approves the job."""
    party_name(job, identity)
    learner, examples = check_for(job, Path(manifest), Path(out), _path(start), progress)
    run_party(
        job,
        identity,
        learner,
        out=out,
        state=state,
        address=address,
        proxy=proxy,
        progress=progress,
    )
    return Trained(Path(out), ModelFile.load(out).card, examples.errors)


def check_for(
    job: Job, manifest: Path, out: Path, start: Path | None, progress: Progress
) -> tuple[RiskLearner, Examples]:
    """Find this party's own problems before it connects, so that nobody waits on them."""
    settings = Settings.of(job.plan)
    check_model(RiskLearner(Examples(), settings, start).model, job.plan.model)
    (examples,) = prepare([manifest], out, progress, private=bool(job.plan.privacy))
    if job.plan.privacy and examples.synthetic and not settings.synthetic:
        raise InputError(
            "this data is synthetic, and the job's model settings lack `synthetic = 1`"
        )
    forged = sum(each.forged for each in examples.training)
    _log.info(
        "%d training examples, %d of them forged; %d submissions held out; %d left out",
        *(len(examples.training), forged, len(examples.held_out), len(examples.errors)),
    )
    return RiskLearner(examples, settings, start), examples


def job_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.job.toml")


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


def _need_both_classes(gathered: Sequence[Examples]) -> None:
    labels = {example.forged for each in gathered for example in each.training}
    if len(labels) < 2:
        missing = "genuine (0)" if True in labels else "forged (1)"
        raise InputError(
            f"there is nothing to learn from: no row to train on is labelled {missing}"
        )


def _party(argument: str) -> RiskLearner:
    order = msgspec.json.decode(argument, type=_PartyOrder)
    with Examiner(workers=1) as examiner:
        examples = gather_examples(Path(order.manifest), examiner, private=order.private)
    return RiskLearner(examples, order.settings, _path(order.start))


def _path(path: Path | str | None) -> Path | None:
    return None if path is None else Path(path)
