"""The demo: synthetic platforms, each alone and then federated, and a report on the difference."""

import hashlib
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from kanhe._base.files import write_file
from kanhe._base.outputs import prepare_output
from kanhe._base.processes.workers import Workers
from kanhe._base.progress import Progress, silent
from kanhe.assessment.assessor import Assessor
from kanhe.assessment.policy import Policy
from kanhe.documents.manifest import read_manifest
from kanhe.evaluation.evaluation import Evaluation, summarise
from kanhe.evaluation.scoring import score
from kanhe.federation.coordinator.storage import peek_at_ciphertext
from kanhe.federation.job.audit import audit
from kanhe.federation.job.jobfile import load_job
from kanhe.federation.simulation import COORDINATOR, MODEL_NAME
from kanhe.model.base import BASE
from kanhe.reports.demo_report import ComparedModel, CoordinatorView, render
from kanhe.synth.dataset import DEFAULT_SUBMISSIONS, synthesise
from kanhe.synth.policy import write_policy
from kanhe.training.simulate import job_path, simulate
from kanhe.training.train import train


@dataclass(frozen=True)
class Demo:
    model: Path
    report: Path
    federated: Evaluation
    alone: dict[str, Evaluation]
    base: Evaluation
    policy: Path
    test: Path
    """The manifest of the test merchants."""


def demo(
    out: Path | str = "kanhe-demo",
    *,
    submissions: int = DEFAULT_SUBMISSIONS,
    rounds: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Demo:
    """Train synthetic platforms together and alone, and write an HTML report that compares them.

    All start from the base model. Each model is judged together with the checks, which every
    platform has: what has a `high` finding of the checks ranks first, and then the highest risk.

    Args:
        out: The folder for the data, the models, `policy.toml` and `report.html`.
        submissions: The number of test submissions. Each party has 0.7 to 1.3 times as many.
        rounds: The total number of training rounds. None takes the default of `make_plan`.
        seed: The seed of the synthetic data.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The paths of the federated model, the report, the test manifest and a policy that allows
        specimens, and each model's evaluation.

    Example:
        result = kanhe.demo("kanhe-demo")
        page, auc = result.report, result.federated.roc_auc
    """
    model, report = Path(out, "model.kanhe"), Path(out, "report.html")
    prepare_output(report)
    data = synthesise(Path(out, "data"), submissions=submissions, seed=seed, progress=progress)
    policy = write_policy(Path(out))
    with tempfile.TemporaryDirectory() as scratch:
        ciphertext = b""

        def watch(stage: str, done: int, total: int) -> None:
            nonlocal ciphertext
            ciphertext = ciphertext or peek_at_ciphertext(Path(scratch, COORDINATOR))
            progress(stage, done, total)

        card = simulate(data.parties, out=model, rounds=rounds, state=scratch, progress=watch).card
        job = load_job(job_path(model))
        files = {name: Path(scratch, name, MODEL_NAME).read_bytes() for name in job.names}
    digests = {name: hashlib.sha256(file).hexdigest() for name, file in files.items()}
    view = CoordinatorView(job, audit(job, model), ciphertext, digests)

    models = {"Federation": model}
    models |= {f"{name} alone": Path(out, f"{name}-alone.kanhe") for name in job.names}
    with Workers(
        f"{__name__}:_train_alone", count=len(data.parties), seconds=3600, confined=False
    ) as workers:
        tasks = zip(map(str, data.parties), map(str, [*models.values()][1:]), strict=True)
        futures = [workers.submit(msgspec.json.encode((*task, rounds))) for task in tasks]
        for done, future in enumerate(futures, 1):
            progress("Training each party alone", done - 1, len(futures))
            future.result()
        progress("Training each party alone", len(futures), len(futures))

    models_compared: list[ComparedModel] = []
    trusting = Policy(trust_synthetic_model=True, allow_specimens=True)
    sources: dict[str, Path | str] = {**models, "Base model": BASE}
    for name, path in sources.items():
        with Assessor(path, policy=trusting) as assessor:
            scored = score(
                str(data.test),
                read_manifest(data.test),
                assessor,
                silent if models_compared else progress,
            )
        scored = replace(scored, checks_first=True)
        models_compared.append(ComparedModel(name, scored, summarise(scored)))
    write_file(report, render(models_compared, card, view, data.parties), private=False)
    federated, *parties, base = models_compared
    alone = {each.name: each.evaluation for each in parties}
    return Demo(model, report, federated.evaluation, alone, base.evaluation, policy, data.test)


def _train_alone(task: bytes) -> bytes:
    manifest, out, rounds = msgspec.json.decode(task, type=tuple[str, str, int | None])
    train(manifest, out=out, rounds=rounds)
    return b""
