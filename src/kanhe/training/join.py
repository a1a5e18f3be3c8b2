"""One platform as a party to a job between companies."""

import datetime
import logging
from pathlib import Path

from kanhe._base.errors import InputError
from kanhe._base.progress import Progress, silent
from kanhe.attestation.verification import check_product
from kanhe.federation.job.identity import Identity
from kanhe.federation.learner import check_model
from kanhe.federation.party.client import party_name, run_party
from kanhe.protocol.job import Job
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.learners.initialisation import Source
from kanhe.training.learners.risk_learner import RiskLearner
from kanhe.training.plans import learner_for
from kanhe.training.train import (
    LabelledManifest,
    Trained,
    check_has_genuine,
    check_output,
    compared,
    prepare,
)

_log = logging.getLogger(__name__)


def join(
    job: Job,
    manifest: Path | str,
    *,
    identity: Identity,
    out: Path | str,
    start: Source = None,
    labels_settled: datetime.date | None = None,
    state: Path | str | None = None,
    address: str | None = None,
    proxy: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Trained:
    """Take part in `job` with one platform's data. Calling this approves the job.

    After an interruption, the same call resumes.

    Args:
        job: The job, from `kanhe.federation.load_job`.
        manifest: This platform's manifest of labelled submissions.
        identity: This party's name and private keys. The job must list it.
        out: The model file to write. The receipts are written beside it.
        start: The model file that the job starts from, if that is not this kanhe's base model.
        labels_settled: Leave out submissions after this date, as their labels may still change.
        state: The folder for this job's state. The default is in KANHE_HOME.
        address: The coordinator's HOST:PORT, in place of the job's address.
        proxy: The URL of an HTTP CONNECT proxy.
        scheduler: The address of a Dask scheduler whose workers read the files.
        progress: Called as `progress(stage, done, total)`.

    Returns:
        The model's path and card, the submissions that were left out, and `comparisons` with the
        starting model on held-out data. A worse result is also logged as a warning.

    Example:
        from kanhe.federation import Identity, load_job
        job = load_job("job.toml")
        trained = kanhe.join(job, "manifest.csv", identity=Identity.load(), out="model.kanhe")
    """
    party_name(job, identity)
    listing = LabelledManifest.read(manifest, labels_settled)
    learner, examples = check_for(job, listing, Path(out), start, scheduler, progress)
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
    return compared(Path(out), start, [listing], [examples], progress)


def check_for(
    job: Job,
    listing: LabelledManifest,
    out: Path,
    start: Source,
    scheduler: str | None,
    progress: Progress,
) -> tuple[RiskLearner, Examples]:
    """Find this party's own problems before it connects, so that nobody waits on them."""
    check_output(out, [listing], start)
    if not (settings := Settings.of(job.plan)).start_digest:
        raise InputError(
            "the job names no model to start from; make it again with this version's "
            "`kanhe job create`"
        )
    check_product(job.protection, job.hardware)
    check_model(learner_for(job.plan, Examples(), start).model, job.plan.model)
    (examples,) = prepare([listing], progress, scheduler, private=bool(job.plan.privacy))
    if job.plan.privacy and examples.synthetic and not settings.synthetic:
        raise InputError(
            "this data is synthetic, and the job's model settings lack `synthetic = 1`"
        )
    check_has_genuine(listing, examples)
    forged = sum(each.forged for each in examples.training)
    _log.info(
        "%d training examples, %d of them forged; %d submissions held out; %d left out",
        *(len(examples.training), forged, len(examples.held_out), len(examples.errors)),
    )
    if not examples.held_out:
        _log.warning(
            "warning: none of your submissions is held out, as that takes 20 or more from several "
            "merchants. You will get no report, and no comparison with the starting model. If no "
            "other party holds any out, the model will have no calibration of its own"
        )
    return learner_for(job.plan, examples, start), examples
