"""What every platform offers: evidence inside the enclave, and its check at a party."""

import hashlib
from typing import NamedTuple, Protocol

from kanhe.protocol.encoding import canonical
from kanhe.protocol.keys import PublicKeys


class Claims(NamedTuple):
    measurement: str
    report_data: bytes


class Platform(Protocol):
    def quote(self, report_data: bytes) -> bytes:
        """Evidence that this code, running here, chose `report_data`."""

    def verify(self, evidence: bytes) -> Claims:
        """What `evidence` proves. Raises `AttestationError` if it proves nothing."""


def report_data(keys: PublicKeys, job: bytes, nonce: bytes) -> bytes:
    """64 bytes, the room that hardware reports have. Two parts let a refusal name its cause."""
    return job + hashlib.sha256(canonical("report data", keys, nonce)).digest()
