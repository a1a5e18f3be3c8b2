"""The decision to trust an enclave."""

import datetime
from collections.abc import Sequence

from kanhe._base.errors import AttestationError, UsageError
from kanhe.attestation import chains, nitro, sev_snp, simulated, tdx
from kanhe.attestation.platform import Claims, Platform
from kanhe.attestation.quoting import report_data
from kanhe.protocol.job import Hardware, Job
from kanhe.protocol.messages import Attestation

PLATFORMS: dict[str, Platform] = {
    "simulated": simulated,
    "nitro": nitro,
    "tdx": tdx,
    "sev-snp": sev_snp,
}
_CLOCK_SKEW = datetime.timedelta(minutes=5)


def read_claims(platform: str, evidence: bytes) -> Claims:
    """What the evidence says, with nothing verified."""
    with chains.refusing_malformed():
        return PLATFORMS[platform].claims(evidence)


def verify_evidence(
    platform: str,
    evidence: bytes,
    endorsements: Sequence[bytes],
    *,
    measurements: Sequence[str],
    at: datetime.datetime | None = None,
    rules: Hardware | None = None,
) -> Claims:
    """Raise unless sound hardware, at the time `at`, vouches for one of `measurements`."""
    rules, at = rules or Hardware(), at or datetime.datetime.now(datetime.UTC)
    with chains.refusing_malformed():
        claims = PLATFORMS[platform].verify(evidence, endorsements, at, rules)
    if claims.measurement not in measurements:
        raise AttestationError(
            f"the enclave's measurement {claims.measurement!r} is not one that is allowed"
        )
    if forbidden := [trait for trait in claims.traits if trait in rules.forbid]:
        raise AttestationError(f"the platform has {', '.join(forbidden)}, which is forbidden")
    if platform == "sev-snp" and rules.require_revocation_list and "revocation" in claims.unchecked:
        raise AttestationError(f"revocation must be checked, but {claims.unchecked['revocation']}")
    return claims


def verify_enclave(job: Job, attestation: Attestation, nonce: bytes | None) -> Claims:
    """Raise unless the evidence binds approved code, this job, the enclave's keys and `nonce`.

    With no nonce, this checks a past enclave, at a time within the job that the coordinator gives.
    """
    now, at = datetime.datetime.now(datetime.UTC), attestation.time or job.created
    earliest = job.created if nonce is None else now
    claims = verify_evidence(
        job.protection,
        attestation.evidence,
        attestation.endorsements,
        measurements=job.measurements,
        at=min(max(at, earliest - _CLOCK_SKEW), now + _CLOCK_SKEW),
        rules=job.hardware,
    )
    if not claims.report_data.startswith(job.hash):
        raise AttestationError("the enclave is running another job")
    if claims.report_data != report_data(attestation.keys, job.hash, nonce or attestation.nonce):
        raise AttestationError("the enclave's evidence is for other keys or an earlier challenge")
    return claims


def check_rules(job: Job) -> None:
    """Refuse, before anyone starts, a minimum TCB that could not be read."""
    parsers = {"tdx": tdx.parse_min_tcb, "sev-snp": sev_snp.parse_min_tcb}
    if job.hardware.min_tcb is not None:
        if job.protection not in parsers:
            raise UsageError(f"{job.protection} has no TCB level, so min_tcb cannot be checked")
        parsers[job.protection](job.hardware.min_tcb)


def check_product(platform: str, rules: Hardware) -> None:
    """For whatever is about to trust an enclave. Auditing a past job needs no product."""
    if platform == "sev-snp" and rules.min_tcb and not rules.product:
        raise UsageError(
            "each generation of AMD's chips counts its own TCB levels, so a minimum needs a "
            "product: give --product Milan, Genoa or Turin (in a job: `product` under [hardware])"
        )
    if platform != "sev-snp" and rules.product:
        raise UsageError("only sev-snp has a product")
