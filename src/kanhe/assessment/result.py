"""The assessment: one object for the command line, Python and HTTP."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from kanhe.documents.findings import Severity
from kanhe.documents.geometry import Box

Decision = Literal["accept", "resubmit", "review", "reject"]
"""From weakest to strongest."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    box: Box | None


@dataclass(frozen=True)
class AssessedDocument:
    file: str
    page: int
    kind: str
    risk: float | None
    fields: dict[str, str]
    findings: list[Finding]


@dataclass(frozen=True)
class Unchecked:
    check: str
    reason: str


@dataclass(frozen=True)
class ModelUsed:
    digest: str
    synthetic: bool
    decides: bool
    """Whether its risk could change the decision."""
    protection: str | None
    """Of the federation that trained it; None if one platform did."""


@dataclass(frozen=True)
class Assessment:
    submission: str
    decision: Decision
    risk: float | None
    error: str | None
    findings: list[Finding]
    documents: list[AssessedDocument]
    unchecked: list[Unchecked]
    model: ModelUsed | None

    @property
    def all_findings(self) -> list[Finding]:
        return [
            *self.findings,
            *(each for document in self.documents for each in document.findings),
        ]

    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = msgspec.json.decode(self.to_json())
        return result

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
