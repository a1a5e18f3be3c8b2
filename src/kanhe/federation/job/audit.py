"""Checking, offline, where a model file came from."""

import hashlib
from pathlib import Path

from kanhe._base.errors import ProtocolError
from kanhe._base.files import read_file
from kanhe.federation.job.ledger import Ledger, ledger_path, load_ledger
from kanhe.protocol.job import Job


def audit(job: Job, model: Path | str, receipts: Path | str | None = None) -> Ledger:
    """Check offline that a model file came from `job`, and return the verified ledger.

    It raises `KanheError` unless the receipts form an unbroken chain of rounds, each signed by an
    approved enclave (or by every party, in a masked job), and a quorum signed this model file. A
    simulated enclave's evidence proves nothing about hardware.

    Args:
        job: The job that the parties approved.
        model: The path of the model file.
        receipts: The path of the receipts. The default is the model's path plus ".receipts.json".

    Example:
        ledger = audit(load_job("job.toml"), "model.kanhe")
    """
    model_digest = hashlib.sha256(read_file(Path(model), "the model file")).digest()
    claimed = load_ledger(Path(receipts or ledger_path(Path(model))))
    if claimed.job != job.hash:
        raise ProtocolError("the receipts are from another job")
    checked = Ledger(1, job.hash, endorsements=claimed.endorsements)
    for signed in claimed.receipts:
        attestation = claimed.attestations.get(signed.instance)
        checked.check_next(job, signed, attestation)
        checked.append(signed, attestation)
    checked.check_endorsed(job, model_digest)
    checked.endorsements = {
        name: claimed.endorsements[name] for name in checked.endorsers(model_digest)
    }
    return checked
