"""The assessment: one object for the command line, Python and HTTP."""

from typing import Any, Literal

import msgspec

from kanhe.documents.findings import Severity
from kanhe.documents.geometry import Box

Decision = Literal["accept", "resubmit", "review", "reject"]
"""From weakest to strongest."""


class Finding(msgspec.Struct, frozen=True):
    code: str
    severity: Severity
    message: str
    box: Box | None


class AssessedDocument(msgspec.Struct, frozen=True):
    file: str
    page: int
    kind: str
    risk: float | None
    fields: dict[str, str]
    findings: list[Finding]


class Unchecked(msgspec.Struct, frozen=True):
    check: str
    reason: str


class ModelUsed(msgspec.Struct, frozen=True):
    digest: str
    synthetic: bool
    decides: bool
    """Whether its risk could change the decision."""
    protection: str | None
    """Of the federation that trained it; None if one platform did."""


class Assessment(msgspec.Struct, frozen=True):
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
