"""Checking, offline, where a model file came from."""

import hashlib
from pathlib import Path

from kanhe._base.errors import ProtocolError
from kanhe._base.files import read_file
from kanhe.federation.job.ledger import Ledger, ledger_path, load_ledger
from kanhe.protocol.job import Job


def audit(job: Job, model: Path | str, receipts: Path | str | None = None) -> Ledger:
    """Raise unless `model` came from `job`, approved enclaves and an unbroken chain of rounds."""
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
