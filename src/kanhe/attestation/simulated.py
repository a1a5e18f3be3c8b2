"""The enclave's code in an ordinary process.

The process reports its own measurement and nothing signs it. That catches an enclave of the wrong
version or job. It does not stop the host, whose root can read the process or lie in its place.
"""

import functools
from pathlib import Path

import msgspec

from kanhe._base.errors import AttestationError
from kanhe.attestation.platform import Claims
from kanhe.protocol.encoding import digest

_MEASURED = (
    "_base/errors.py",
    "_base/text.py",
    "protocol/*.py",
    "attestation/*.py",
    "enclave/*.py",
)


@functools.cache
def measurement(package: Path = Path(__file__).parents[1]) -> str:
    """A digest of the source that the enclave runs."""
    sources = {
        path.relative_to(package).as_posix(): path.read_text(encoding="utf-8")
        for pattern in _MEASURED
        for path in package.glob(pattern)
    }
    return digest("measurement", sources).hex()


def quote(report_data: bytes) -> bytes:
    return msgspec.msgpack.encode(Claims(measurement(), report_data))


def verify(evidence: bytes) -> Claims:
    try:
        return msgspec.msgpack.decode(evidence, type=Claims)
    except (msgspec.DecodeError, UnicodeError):
        raise AttestationError("the enclave's evidence is malformed") from None
