"""Intel TDX: a DCAP quote, verified by dcap-qvl against Intel's signed collateral.

The measurement is MRTD and RTMR0 to RTMR3, joined by colons. MRTD alone covers only the firmware.
"""

import asyncio
import datetime
import json
from collections.abc import Sequence

import dcap_qvl
import msgspec
from cryptography.hazmat.primitives.serialization import Encoding

from kanhe._base.errors import AttestationError, KanheError, UsageError
from kanhe.attestation import chains
from kanhe.attestation.platform import Claims
from kanhe.protocol.job import Hardware

_DEBUG_BITS, _MIGRATABLE = 0xFF, 1 << 29  # Of TD_ATTRIBUTES.
_TRAITS = {
    "dynamic_platform": "dynamic_platform",
    "cached_keys": "cached_keys",
    "smt_enabled": "smt",
}


def claims(evidence: bytes) -> Claims:
    quote = dcap_qvl.Quote.parse(evidence)
    if not quote.is_tdx():
        raise AttestationError("the evidence is an SGX quote, not a TDX one")
    report = quote.report
    registers = (report.mr_td, report.rt_mr0, report.rt_mr1, report.rt_mr2, report.rt_mr3)
    attributes = int.from_bytes(report.td_attributes, "little")
    details = {
        "version": quote.header.version,
        "fmspc": quote.fmspc(),
        "tee_tcb_svn": report.tee_tcb_svn.hex(),
        "debug": bool(attributes & _DEBUG_BITS),
        "migratable": bool(attributes & _MIGRATABLE) or any(getattr(report, "mr_service_td", b"")),
    }
    return Claims(":".join(each.hex() for each in registers), report.report_data, details)


def verify(
    evidence: bytes, endorsements: Sequence[bytes], at: datetime.datetime, rules: Hardware
) -> Claims:
    least, said, (root,) = (
        parse_min_tcb(rules.min_tcb or "0"),
        claims(evidence),
        chains.pinned("intel-sgx"),
    )
    if said.details["debug"]:
        raise AttestationError("the trust domain runs in debug mode, in which its host can read it")
    if said.details["migratable"]:
        raise AttestationError("the trust domain allows migration, or is bound to a service TD")
    texts = [each.decode("utf-8-sig") for each in endorsements if b'"tcb_info"' in each]
    others = [each for each in endorsements if b'"tcb_info"' not in each]
    chains.check_no_other_root([c for each in others for c in chains.certificates(each)], root)
    if not texts:
        raise AttestationError("a TDX quote needs Intel's collateral, as JSON, for an endorsement")
    collateral, now = dcap_qvl.QuoteCollateralV3.from_json(texts[0]), int(at.timestamp())
    verifier = dcap_qvl.QuoteVerifier(root.public_bytes(Encoding.DER))
    try:
        result = verifier.verify_with_policy(
            evidence, collateral, now, dcap_qvl.QuotePolicy.claims_only(now)
        )
    except ValueError as error:
        reason = " ".join(str(error).split())
        cause = (
            "the collateral has expired"
            if "expired" in reason.lower()
            else "the quote does not verify"
        )
        raise AttestationError(f"{cause}: {reason:.300}") from None
    proved = json.loads(result.to_json())
    tcb, platform = proved["tcb"], proved["platform"]["pck"]
    if tcb["status"] != "UpToDate":
        advisories = ", ".join(tcb["advisory_ids"])
        raise AttestationError(
            f"the TCB is out of date: Intel rates it {tcb['status']} ({advisories})"
        )
    if tcb["eval_data_number"] < least:
        raise AttestationError(
            f"the TCB may be out of date: it was rated in evaluation {tcb['eval_data_number']}, "
            f"below the minimum of {least}"
        )
    return msgspec.structs.replace(
        said,
        details=said.details
        | {"tcb_status": tcb["status"], "tcb_evaluation": tcb["eval_data_number"]},
        traits=tuple(name for key, name in _TRAITS.items() if platform[key] == "True"),
    )


def fetch_collateral(url: str, evidence: bytes) -> bytes:
    async def fetch() -> bytes:
        return str((await dcap_qvl.get_collateral(url, evidence)).to_json()).encode()

    try:
        return asyncio.run(fetch())
    except (ValueError, RuntimeError) as error:
        raise KanheError(f"cannot get collateral from {url}: {error!s:.300}") from None


def parse_min_tcb(text: str) -> int:
    if not text.isdecimal():
        raise UsageError(
            "for tdx, the minimum TCB is Intel's TCB evaluation data number, such as 17"
        )
    return int(text)
