"""The assessment: one object for the command line, Python and HTTP."""

from dataclasses import dataclass, field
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
    other_submission: str | None = None
    """For a finding of reuse, the submission that came first."""


@dataclass(frozen=True)
class FieldDetail:
    box: Box
    confidence: float
    """From 0 to 1."""


@dataclass(frozen=True)
class TextLine:
    text: str
    box: Box
    confidence: float


@dataclass(frozen=True)
class AssessedDocument:
    file: str
    page: int
    kind: str
    risk: float | None
    fields: dict[str, str]
    findings: list[Finding]
    field_details: dict[str, FieldDetail] = field(default_factory=dict)
    lines: list[TextLine] = field(default_factory=list)
    """The text of a document of the kind `other`, if it was asked for."""
    turns: int = 0
    """How many quarter turns anticlockwise made the page upright. Boxes are on the turned page."""
    hidden_boxes: list[Box] = field(default_factory=list)
    """What to paint over before showing the page: ID numbers, also those too unclear to report."""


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
    """The protection of the federation that trained it. None if one platform trained it alone."""
    base: bool = False
    """Whether it is the base model that comes with kanhe, or a calibrated copy of it."""


@dataclass(frozen=True)
class Assessment:
    """The result of assessing one submission.

    Attributes:
        submission: The submission's id.
        decision: "accept", "resubmit", "review" or "reject".
        risk: The highest risk among the documents, from 0 to 1. None if no document was scored.
        error: What could not be read, or None.
        findings: The findings about the submission as a whole.
        documents: Each document, with its kind, fields, risk and its own findings.
        unchecked: The checks that did not run, each with the reason.
        model: The model that gave the risk, or None.
    """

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
        """The submission's findings, followed by those of each document."""
        return [
            *self.findings,
            *(each for document in self.documents for each in document.findings),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The assessment as plain dicts and lists, with the same content as `to_json`."""
        result: dict[str, Any] = msgspec.json.decode(self.to_json())
        return result

    def to_json(self) -> str:
        """The assessment as one line of JSON."""
        return msgspec.json.encode(self).decode()
