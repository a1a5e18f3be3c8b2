"""The API's objects."""

import datetime
from typing import Literal

import msgspec

from kanhe.assessment.result import Assessment, Decision
from kanhe.documents.findings import Language
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.records import Outcome, Reason


class Review(msgspec.Struct, frozen=True):
    """What the reviewers have made of it."""

    state: Literal["pending", "decided"]
    sampled: bool
    verdict: Outcome | None
    reasons: list[Reason]


class Summary(msgspec.Struct, frozen=True):
    """An upload, with no document's content."""

    id: str
    status: Literal["queued", "done"]
    created: datetime.datetime
    submission: str | None
    merchant: str | None
    decision: Decision | None
    risk: float | None
    review: Review | None
    readable: bool
    """False if the case is damaged or its key is lost. It can still be erased."""


class Answer(Assessment, frozen=True):
    """The assessment that the command line gives, and what the service adds."""

    id: str
    status: Literal["done"]
    created: datetime.datetime
    merchant: str | None
    policy: str
    review: Review | None


class Listing(msgspec.Struct, frozen=True):
    items: list[Summary]
    next: str | None


class Erasure(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    merchant: str


class Erased(msgspec.Struct, frozen=True):
    erased: int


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


def answer_of(case: StoredCase, language: Language) -> Answer | Summary:
    summary = summary_of(case)
    if not case.result:
        return summary
    return Answer(
        **msgspec.structs.asdict(case.result.assessments[language]),
        id=case.token,
        status="done",
        created=summary.created,
        merchant=summary.merchant,
        policy=case.row.policy,
        review=summary.review,
    )
