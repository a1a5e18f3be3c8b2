"""What each platform's file offers a verifier."""

import datetime
from collections.abc import Sequence
from typing import Protocol

import msgspec

from kanhe.protocol.job import Hardware


class Claims(msgspec.Struct, frozen=True):
    measurement: str
    report_data: bytes
    details: dict[str, str | int | bool] = {}
    traits: tuple[str, ...] = ()
    """Normal on cloud hosts, so they are refused only where a job forbids them."""
    unchecked: dict[str, str] = {}
    """What verifying did not cover, and why."""


class Platform(Protocol):
    def claims(self, evidence: bytes) -> Claims:
        """What `evidence` says, with nothing verified."""

    def verify(
        self,
        evidence: bytes,
        endorsements: Sequence[bytes],
        at: datetime.datetime,
        rules: Hardware,
    ) -> Claims:
        """What `evidence` proves. Raises `AttestationError` unless the platform is sound."""
