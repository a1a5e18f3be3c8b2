"""What the operator chooses when starting the service."""

from dataclasses import dataclass, field
from pathlib import Path

from kanhe.assessment.policy import Policy
from kanhe.documents.options import ReadingOptions


@dataclass(frozen=True)
class Options:
    model: Path | str | None = None
    """A model file, "base" or "none". With None, the live model stays as it is."""
    policy: Policy = field(default_factory=Policy)
    workers: int | None = None
    webhook: str | None = None
    sample_share: float = 0.02
    """The share of accepted cases that are sent to review anyway, at random."""
    retention_days: float | None = None
    max_body: int = 64 << 20
    max_queue: int = 1000
    https: bool = False
    """Whether browsers reach it over TLS, here or at a proxy."""
    registry: str | None = None
    """The path of a table, or the address of an endpoint."""
    reading: ReadingOptions = field(default_factory=ReadingOptions)
