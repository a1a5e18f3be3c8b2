"""The encrypted parts of a case. They are stored as JSON, so a new field needs a default."""

import datetime
from typing import Literal

import msgspec

from kanhe.assessment.result import Assessment
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.findings import Language
from kanhe.documents.geometry import Box
from kanhe.documents.submission import Declared

TO_REVIEW = ("review", "reject")
"""The decisions that put a case before a reviewer."""
Outcome = Literal["genuine", "forged", "unsure"]
Reason = Literal[
    "text_edited",
    "picture_edited",
    "number_invalid",
    "holder_mismatch",
    "reused",
    "not_original",
    "other",
]


class File(msgspec.Struct, frozen=True):
    name: str
    content_key: str


class Request(msgspec.Struct, frozen=True):
    files: list[File]
    as_of: datetime.date
    submission: str | None = None
    merchant: str | None = None
    declared: Declared = Declared()
    format: Literal[1] = 1


class PagePlace(msgspec.Struct, frozen=True):
    """Where a document is, and its fields on it, in the pixels of the upright page."""

    file: int
    page: int
    turns: int
    size: tuple[int, int]
    fields: dict[str, Box]
    hidden: list[Box]
    """The boxes that show an ID number or another secret, which the console paints over."""


class Result(msgspec.Struct, frozen=True):
    assessments: dict[Language, Assessment]
    places: list[PagePlace]
    fingerprints: list[Fingerprint] = msgspec.field(name="imprints")  # Its stored name.
    format: Literal[1] = 1


class Fingerprints(msgspec.Struct, frozen=True):
    """The part of a stored `Result` that the search for reuse needs."""

    fingerprints: list[Fingerprint] = msgspec.field(name="imprints")


class Verdict(msgspec.Struct, frozen=True):
    outcome: Outcome
    reasons: list[Reason] = []
    forged_files: list[int] = []
    """Empty if the reviewer did not say which."""
    note: str = ""
    format: Literal[1] = 1
