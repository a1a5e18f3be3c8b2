"""AWS Nitro Enclaves: a COSE_Sign1 document, signed under AWS's root. The measurement is PCR0."""

import datetime
from collections.abc import Sequence

import cbor2
import msgspec
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from kanhe._base.errors import AttestationError, UsageError
from kanhe.attestation import chains
from kanhe.attestation.platform import Claims
from kanhe.protocol.job import Hardware

_ALGORITHM, _ES384 = 1, -35
_UNCHECKED = {
    "revocation": "Nitro's certificates last for hours, and no revocation list is consulted",
    "tcb": "AWS reports no firmware level",
}


class _Document(msgspec.Struct):
    module_id: str
    timestamp: int
    pcrs: dict[int, bytes]
    certificate: bytes
    cabundle: list[bytes]
    """From the root down."""
    user_data: bytes | None = None


def claims(evidence: bytes) -> Claims:
    document = _document(_envelope(evidence)[1])
    issued = datetime.datetime.fromtimestamp(document.timestamp / 1000, datetime.UTC)
    details: dict[str, str | int | bool] = {
        "module": document.module_id,
        "issued": issued.isoformat(),
    }
    details |= {f"pcr{index}": value.hex() for index, value in document.pcrs.items() if any(value)}
    details["debug"] = not any(document.pcrs[0])
    return Claims(document.pcrs[0].hex(), document.user_data or b"", details, unchecked=_UNCHECKED)


def verify(
    evidence: bytes, endorsements: Sequence[bytes], at: datetime.datetime, rules: Hardware
) -> Claims:
    if rules.min_tcb is not None:
        raise UsageError("nitro reports no TCB level, so a minimum cannot be checked")
    protected, payload, signature = _envelope(evidence)
    document, (root,) = _document(payload), chains.pinned("aws-nitro")
    issued = [document.certificate, *reversed(document.cabundle)]
    chain = [chains.certificates(each)[0] for each in issued]
    if chain[-1] != root or len(chain) < 2:
        raise AttestationError("the chain does not lead to the vendor's root, AWS Nitro Enclaves")
    chains.check_no_other_root(
        [c for each in endorsements for c in chains.certificates(each)], root
    )
    chains.check_chain(chain, at)
    key = chain[0].public_key()
    if cbor2.loads(protected) != {_ALGORITHM: _ES384} or not isinstance(
        key, ec.EllipticCurvePublicKey
    ):
        raise AttestationError("the evidence is not signed with ES384")
    if len(signature) != 96:
        raise ValueError("its signature has the wrong length")
    encoded = utils.encode_dss_signature(
        int.from_bytes(signature[:48]), int.from_bytes(signature[48:])
    )
    key.verify(
        encoded, cbor2.dumps(["Signature1", protected, b"", payload]), ec.ECDSA(hashes.SHA384())
    )
    if (proved := claims(evidence)).details["debug"]:
        raise AttestationError("the enclave runs in debug mode, in which its host can read it")
    return proved


def _envelope(evidence: bytes) -> tuple[bytes, bytes, bytes]:
    untagged = evidence.removeprefix(b"\xd2")
    protected, _, payload, signature = cbor2.loads(untagged)
    return msgspec.convert(
        (protected, payload, signature), tuple[bytes, bytes, bytes], builtin_types=(bytes,)
    )


def _document(payload: bytes) -> _Document:
    return msgspec.convert(cbor2.loads(payload), _Document, builtin_types=(bytes,))
