"""The enclave's code in an ordinary process.

The process reports its own measurement and nothing signs it. That catches an enclave of the wrong
version or job. It does not stop the host, whose root can read the process or lie in its place.
"""

import datetime
from collections.abc import Sequence

from kanhe.attestation.platform import Claims
from kanhe.protocol.job import Hardware


def claims(evidence: bytes) -> Claims:
    unchecked = {"hardware": "the enclave is simulated, so nothing vouches for its code"}
    return Claims(evidence[:32].hex(), evidence[32:], unchecked=unchecked)


def verify(
    evidence: bytes, endorsements: Sequence[bytes], at: datetime.datetime, rules: Hardware
) -> Claims:
    return claims(evidence)
