"""A party's decision to trust an enclave."""

from kanhe._base.errors import AttestationError
from kanhe.attestation import simulated
from kanhe.attestation.platform import Platform, report_data
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Attestation

PLATFORMS: dict[str, Platform] = {"simulated": simulated}


def verify_enclave(job: Job, attestation: Attestation, nonce: bytes) -> None:
    """Raise unless the evidence binds approved code, this job, the enclave's keys and `nonce`."""
    claims = PLATFORMS[job.protection].verify(attestation.evidence)
    if claims.measurement not in job.measurements:
        raise AttestationError(
            f"the enclave's measurement {claims.measurement!r:.300} is not one that the job allows"
        )
    if not claims.report_data.startswith(job.hash):
        raise AttestationError("the enclave is running another job")
    if claims.report_data != report_data(attestation.keys, job.hash, nonce):
        raise AttestationError("the enclave's evidence is for other keys or an earlier challenge")
