"""The API's objects. FastAPI checks answers against them, and describes them in openapi.json."""

import datetime
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pydantic
from fastapi import Query

from kanhe.assessment.result import Assessment, Decision
from kanhe.documents.findings import Language
from kanhe.documents.limits import MAX_FILES
from kanhe.service.block_lists import Block
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.records import Outcome, Reason

After = Annotated[str, Query(pattern="^[0-9]{0,9}$", description="The last page's `next`.")]


@dataclass(frozen=True)
class Review:
    """What the reviewers have made of it."""

    state: Literal["pending", "decided"]
    sampled: bool
    verdict: Outcome | None
    reasons: list[Reason]


@dataclass(frozen=True)
class Summary:
    """An upload, with no document's content. One that is not `readable` can still be erased."""

    id: str
    status: Literal["queued", "done"]
    created: datetime.datetime
    submission: str | None
    merchant: str | None
    decision: Decision | None
    risk: float | None
    review: Review | None
    readable: bool


@dataclass(frozen=True)
class Answer(Assessment):
    """The assessment that the command line gives, and what the service adds."""

    id: str
    status: Literal["done"]
    created: datetime.datetime
    merchant: str | None
    policy: str
    review: Review | None


@dataclass(frozen=True)
class Listing:
    """One page of assessments."""

    items: list[Summary]
    next: str | None


@dataclass(frozen=True)
class Erased:
    """How many assessments were erased."""

    erased: int


class Erasure(pydantic.BaseModel, extra="forbid"):
    merchant: str


class BlockChange(pydantic.BaseModel, extra="forbid"):
    kind: Literal["code", "id_number", "case"]
    values: list[str] = pydantic.Field(
        min_length=1, max_length=1000, description="The numbers, or for `case` assessments' ids."
    )


@dataclass(frozen=True)
class Blocks:
    """One page of the block lists."""

    items: list[Block]
    next: str | None


@dataclass(frozen=True)
class Added:
    """How many entries were new."""

    added: int


@dataclass(frozen=True)
class Removed:
    """How many entries were removed."""

    removed: int


_TEXTS = {
    "merchant": "Your id for the merchant. Finding reuse and erasing a merchant need it.",
    "submission": "Your id for this submission. The default is the first file's name.",
    "declared_name": "The business name that the merchant typed.",
    "declared_code": "The credit code or ID number that the merchant typed.",
    "declared_person": "The person that the merchant named.",
}
UPLOAD_FORM: dict[str, Any] = {
    "type": "object",
    "required": ["files"],
    "additionalProperties": False,
    "properties": {
        "files": {
            "type": "array",
            "items": {"type": "string", "format": "binary"},
            "minItems": 1,
            "maxItems": MAX_FILES,
            "description": "One merchant's documents: pictures or PDFs.",
        },
        **{
            name: {"type": "string", "maxLength": 200, "description": each}
            for name, each in _TEXTS.items()
        },
        "submitted_at": {
            "type": "string",
            "format": "date",
            "description": "Expiry is judged on this day.",
        },
    },
}
"""The route reads this form itself, as FastAPI would put large files on the disk, unencrypted."""


def body_of(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Describes a body that a route reads itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def summary_of(case: StoredCase) -> Summary:
    row, request = case.row, case.request if case.readable else None
    reasons = case.verdict.reasons if request and case.verdict else []
    return Summary(
        case.token,
        "queued" if row.decision is None else "done",
        datetime.datetime.fromtimestamp(row.created, datetime.UTC),
        request.submission if request else None,
        request.merchant if request else None,
        row.decision,
        row.risk,
        Review(row.review, row.sampled, row.verdict, reasons) if row.review else None,
        case.readable,
    )


def answer_of(case: StoredCase, language: Language) -> Answer:
    assert case.result
    summary = summary_of(case)
    return Answer(
        **vars(case.result.assessments[language]),
        id=case.token,
        status="done",
        created=summary.created,
        merchant=summary.merchant,
        policy=case.row.policy,
        review=summary.review,
    )
