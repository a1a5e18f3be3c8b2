"""AMD SEV-SNP: the attestation report of AMD's firmware ABI (publication 56860)."""

import datetime
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from kanhe._base.errors import AttestationError, UsageError
from kanhe.attestation import chains
from kanhe.attestation.platform import Claims
from kanhe.protocol.job import Hardware

Tcb = dict[str, int]

_REPORT_BYTES, _SIGNED_BYTES = 0x4A0, 0x2A0
_MIGRATION_AGENT, _DEBUG = 1 << 18, 1 << 19
_ALIAS_CHECK_COMPLETE = 1 << 5
_TURIN_FAMILY = 0x1A
_PLACES = {"bootloader": 0, "tee": 1, "snp": 6, "microcode": 7}
_TURIN_PLACES = {"bootloader": 1, "tee": 2, "snp": 3, "microcode": 7, "fmc": 0}
_EXTENSIONS = {"bootloader": "3.1", "tee": "3.2", "snp": "3.3", "microcode": "3.8", "fmc": "3.9"}
_SIGNERS = {0: "'SEV-VCEK'", 1: "'SEV-VLEK'"}


class _Report(NamedTuple):
    version: int
    policy: int
    vmpl: int
    platform: int
    signer: int
    chip: bytes
    levels: dict[str, Tcb]


def claims(evidence: bytes) -> Claims:
    report = _parse(evidence)
    details = {
        "version": report.version,
        "vmpl": report.vmpl,
        "debug": bool(report.policy & _DEBUG),
        "migratable": bool(report.policy & _MIGRATION_AGENT),
        "alias_check": bool(report.platform & _ALIAS_CHECK_COMPLETE),
        "tcb": ",".join(map(str, report.levels["reported"].values())),
        "chip_id": report.chip.hex(),
        "host_data": evidence[0xC0:0xE0].hex(),
    }
    traits = ("smt",) * (report.platform & 1)
    return Claims(evidence[0x90:0xC0].hex(), evidence[0x50:0x90], details, traits)  # type: ignore[arg-type]


def verify(
    evidence: bytes, endorsements: Sequence[bytes], at: datetime.datetime, rules: Hardware
) -> Claims:
    least, report = parse_min_tcb(rules.min_tcb) if rules.min_tcb else {}, _parse(evidence)
    lists = [found for each in endorsements if (found := chains.revocation_list(each)) is not None]
    supplied = [
        c
        for each in endorsements
        if chains.revocation_list(each) is None
        for c in _certificates(each)
    ]
    chain = _chain(report, supplied)
    chains.check_no_other_root(supplied, chain[-1])
    chains.check_chain(chain, at)
    key = chain[0].public_key()
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise AttestationError("the chip's certificate holds no elliptic-curve key")
    r, s = (int.from_bytes(evidence[_SIGNED_BYTES + 72 * i :][:72], "little") for i in (0, 1))
    key.verify(
        utils.encode_dss_signature(r, s), evidence[:_SIGNED_BYTES], ec.ECDSA(hashes.SHA384())
    )
    _check_certified(report, chain[0])
    product = chains.name_of(chain[-1]).strip("'").removeprefix("ARK-")  # Each has its own root.
    if rules.product:
        _check_platform(report, product, rules.product)
    _check_guest(report, least)
    unchecked = (
        {} if least else {"tcb": "AMD signs no rating of TCB levels, and no minimum was given"}
    )
    if not rules.product:
        unchecked["product"] = "none was named, so neither it nor its check of memory was required"
    if not _check_revocation(lists, chain, at):
        unchecked["revocation"] = "AMD's revocation list was not among the endorsements"
    stated = claims(evidence)
    details = stated.details | {"product": product}
    return msgspec.structs.replace(stated, details=details, unchecked=unchecked)


def parse_min_tcb(text: str) -> Tcb:
    parts = re.split("[,:. ]+", text.strip("[] "))
    if all(part.isdecimal() for part in parts) and len(parts) in (4, 5):
        return dict(zip(_EXTENSIONS, map(int, parts), strict=False))
    named = {name: level for name, _, level in (part.partition("=") for part in parts)}
    if not (named.keys() <= _EXTENSIONS.keys() and all(map(str.isdecimal, named.values()))):
        raise UsageError(
            "for sev-snp, the minimum TCB is BOOTLOADER,TEE,SNP,MICROCODE, such as 4,0,24,219, "
            "or some of them by name, such as snp=24,microcode=219"
        )
    return {name: int(level) for name, level in named.items()}


def _parse(evidence: bytes) -> _Report:
    if len(evidence) != _REPORT_BYTES:
        raise ValueError(f"an SEV-SNP report has {_REPORT_BYTES} bytes, not {len(evidence)}")
    version, policy, vmpl, algorithm, platform, flags = struct.unpack_from(
        "<I4xQ32xII8xQI", evidence
    )
    if version < 2 or algorithm != 1:
        raise ValueError("its version or its signature algorithm is unknown")
    places = _TURIN_PLACES if version >= 3 and evidence[0x188] >= _TURIN_FAMILY else _PLACES
    levels = {
        which: {name: evidence[start + place] for name, place in places.items()}
        for which, start in (("reported", 0x180), ("current", 0x38), ("launch", 0x1F0))
    }
    return _Report(version, policy, vmpl, platform, flags >> 2 & 7, evidence[0x1A0:0x1E0], levels)


def _certificates(endorsement: bytes) -> list[x509.Certificate]:
    """PEM, DER, or the table of certificates that the host hands to the guest."""
    if endorsement.startswith(b"\x30\x82") or b"-----BEGIN" in endorsement[:200]:
        return chains.certificates(endorsement)
    found: list[x509.Certificate] = []
    for _, start, length in struct.iter_unpack(
        "<16sII", endorsement[: min(len(endorsement) // 24, 16) * 24]
    ):
        if not length:
            return found
        if (entry := endorsement[start : start + length]).startswith((b"\x30\x82", b"-----")):
            found += chains.certificates(entry) if chains.revocation_list(entry) is None else []
    raise ValueError("an endorsement is not a certificate, a table of them, or a revocation list")


def _chain(report: _Report, supplied: Sequence[x509.Certificate]) -> list[x509.Certificate]:
    leaves = [each for each in supplied if chains.name_of(each) == _SIGNERS.get(report.signer)]
    if not leaves:
        raise AttestationError(
            "an SEV-SNP report needs its VCEK or VLEK certificate as an endorsement"
        )
    pinned = chains.pinned("amd-sev")
    roots = {each.subject: each for each in pinned if each.subject == each.issuer}
    for middle in (*pinned, *supplied):
        if middle.subject == leaves[0].issuer and middle.issuer in roots:
            return [leaves[0], middle, roots[middle.issuer]]
    raise AttestationError("the chain does not lead to one of the vendor's roots that are pinned")


def _check_certified(report: _Report, certificate: x509.Certificate) -> None:
    """Broken firmware could claim any level, but its key is certified for the true one."""

    def extension(number: str) -> bytes:
        identifier = x509.ObjectIdentifier(f"1.3.6.1.4.1.3704.1.{number}")
        return certificate.extensions.get_extension_for_oid(identifier).value.public_bytes()

    for name, level in report.levels["reported"].items():
        if asn1.decode_der(int, extension(_EXTENSIONS[name])) != level:
            raise AttestationError(
                f"the report's {name} TCB level is not the one that AMD certified"
            )
    if report.signer == 0 and any(report.chip) and not report.chip.startswith(extension("4")):
        raise AttestationError("the certificate is for another chip")


def _check_platform(report: _Report, product: str, wanted: str) -> None:
    if product != wanted:
        raise AttestationError(f"the chip is a {product}, and the rules are for a {wanted}")
    if not report.platform & _ALIAS_CHECK_COMPLETE:
        raise AttestationError(
            "the platform has not passed its check for aliased memory, so a doctored memory module "
            "could let its host change the guest (BadRAM, AMD-SB-3015); update its firmware"
        )


def _check_guest(report: _Report, least: Tcb) -> None:
    if report.policy & _DEBUG:
        raise AttestationError("the guest allows debug mode, in which its host can read it")
    if report.policy & _MIGRATION_AGENT:
        raise AttestationError("the guest allows a migration agent, which could read it")
    if report.vmpl != 0:
        raise AttestationError(
            f"the report is from VMPL {report.vmpl}; only VMPL 0 has nothing above it"
        )
    for which, levels in report.levels.items():
        for name, minimum in least.items():
            if levels.get(name, 0) < minimum:
                raise AttestationError(
                    f"the TCB is out of date: its {which} {name} level is {levels.get(name, 0)}, "
                    f"below the minimum of {minimum}"
                )


def _check_revocation(
    lists: Sequence[x509.CertificateRevocationList],
    chain: Sequence[x509.Certificate],
    at: datetime.datetime,
) -> bool:
    """AMD's root revokes signing keys. A chip's key is superseded by a TCB level instead."""
    _, middle, root = chain
    for each in lists:
        if not each.is_signature_valid(root.public_key()):  # type: ignore[arg-type]
            raise AttestationError("the revocation list was not signed by this chip's root")
        if each.next_update_utc is None or at > each.next_update_utc:
            raise AttestationError("the revocation list has expired")
        if each.get_revoked_certificate_by_serial_number(middle.serial_number):
            raise AttestationError(f"AMD has revoked {chains.name_of(middle)}")
    return bool(lists)
