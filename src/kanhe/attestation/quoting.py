"""Getting evidence, inside the enclave. This is the only part of attestation in its image."""

import ctypes
import fcntl
import functools
import hashlib
import secrets
import struct
from collections.abc import Callable
from pathlib import Path

import cbor2

from kanhe._base.errors import AttestationError
from kanhe.protocol.encoding import canonical, digest
from kanhe.protocol.keys import PublicKeys

PACKAGE = Path(__file__).parents[1]
NSM_DEVICE, TSM_REPORTS = Path("/dev/nsm"), Path("/sys/kernel/config/tsm/report")
_NSM_IOCTL_RAW, _NSM_RESPONSE_BYTES = 0xC0200A00, 0x3000  # From linux/nsm.h.
_TRUSTED = (
    "_base/errors.py",
    "_base/text.py",
    "_base/validation.py",
    "attestation/quoting.py",
    "protocol/*.py",
    "enclave/*.py",
)


def report_data(keys: PublicKeys, job: bytes, nonce: bytes) -> bytes:
    """64 bytes, the room that hardware reports have. Two parts let a refusal name its cause."""
    return job + hashlib.sha256(canonical("report data", keys, nonce)).digest()


def trusted_sources(package: Path = PACKAGE) -> dict[str, str]:
    """All of kanhe's code that an enclave runs."""
    paths = sorted(path for pattern in _TRUSTED for path in package.glob(pattern))
    return {path.relative_to(package).as_posix(): path.read_text("utf-8") for path in paths}


def source_measurement(package: Path = PACKAGE) -> str:
    return digest("measurement", trusted_sources(package)).hex()


def _simulated(data: bytes) -> tuple[bytes, ...]:
    return (bytes.fromhex(source_measurement()) + data,)


def _nitro(data: bytes) -> tuple[bytes, ...]:
    request = cbor2.dumps({"Attestation": {"user_data": data, "nonce": None, "public_key": None}})
    sent, received = (
        ctypes.create_string_buffer(request),
        ctypes.create_string_buffer(_NSM_RESPONSE_BYTES),
    )
    places = (ctypes.addressof(sent), len(request), ctypes.addressof(received), len(received))
    with NSM_DEVICE.open("r+b", buffering=0) as device:
        fcntl.ioctl(device, _NSM_IOCTL_RAW, call := bytearray(struct.pack("4Q", *places)))
    response = cbor2.loads(received.raw[: struct.unpack("4Q", call)[3]])
    if "Attestation" not in response:
        raise AttestationError(f"the Nitro Security Module answered {response}")
    return (response["Attestation"]["document"],)


def _tsm(provider: str, data: bytes) -> tuple[bytes, ...]:
    """Linux's configfs-tsm. Each request has an entry of its own, so that none can race."""
    (entry := TSM_REPORTS / f"kanhe-{secrets.token_hex(8)}").mkdir()
    try:
        if (found := (entry / "provider").read_text().strip()) != provider:
            raise AttestationError(f"this machine's reports come from {found}, not {provider}")
        (entry / "inblob").write_bytes(data)
        blobs = [entry / "outblob", *([entry / "auxblob"] * (provider == "sev_guest"))]
        return tuple(filter(None, (blob.read_bytes() for blob in blobs)))
    finally:
        entry.rmdir()


_QUOTES: dict[str, Callable[[bytes], tuple[bytes, ...]]] = {
    "simulated": _simulated,
    "nitro": _nitro,
    "tdx": functools.partial(_tsm, "tdx_guest"),
    "sev-snp": functools.partial(_tsm, "sev_guest"),
}


def quote(protection: str, data: bytes) -> tuple[bytes, ...]:
    """Evidence for 64 bytes of report data, followed by any endorsements that the device has."""
    try:
        return _QUOTES[protection](data)
    except OSError as error:
        raise AttestationError(f"this machine gives no {protection} evidence: {error}") from None
