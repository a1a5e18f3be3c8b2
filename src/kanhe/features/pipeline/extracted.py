"""A submission after its files have been read: its documents, their checks, and what failed."""

import datetime
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from kanhe._base.errors import InputError
from kanhe._base.languages import Bilingual
from kanhe._base.processes.workers import WorkerLost
from kanhe.documents.checks.submission import Checks
from kanhe.documents.limits import MAX_FILES
from kanhe.documents.submission import Submission, Upload
from kanhe.documents.transcript import Transcript
from kanhe.features.structured import structured_features

T = TypeVar("T")
_TOO_MANY_FILES = Bilingual(
    "it has {} files; the limit is {}", "本次提交有 {} 个文件，最多允许 {} 个"
)


class ExtractedDocument(NamedTuple):
    upload: Upload
    key: str
    """The content key of its file."""
    place: int
    """Its position among the documents of that file."""
    transcript: Transcript


class Failures(NamedTuple):
    error: Bilingual | None
    """Why some or all of a submission's files gave no documents."""
    crashed: bool
    """Whether a file crashed its workers or ran out of time. That may be this machine's fault."""


@dataclass(frozen=True)
class ExtractedSubmission:
    submission: Submission
    documents: list[ExtractedDocument]
    checks: Checks
    structured: np.ndarray
    """The structured features, with a row for each document."""
    as_of: datetime.date
    failures: Failures

    @classmethod
    def checked(
        cls,
        submission: Submission,
        documents: Sequence[ExtractedDocument],
        failures: Failures,
        as_of: datetime.date | None = None,
    ) -> Self:
        """Run the checks. The day is `as_of`, or else the submission's own, or else today."""
        as_of = as_of or submission.submitted_at or datetime.date.today()
        read = [each.transcript.document for each in documents]
        checks = Checks(read, submission.declared, as_of)
        origins = [each.transcript.origin for each in documents]
        structured = structured_features(read, origins, checks)
        return cls(submission, list(documents), checks, structured, as_of, failures)


def uploads_to_read(submission: Submission) -> Sequence[Upload]:
    return submission.uploads if len(submission.uploads) <= MAX_FILES else ()


def collect(submission: Submission, files: Iterable[Future[list[T]]]) -> tuple[list[T], Failures]:
    """Wait for the work on each file. A bad file is noted, and the others still count."""
    results, crashed = list[T](), False
    errors: list[object] = [submission.error] if submission.error else []
    if len(submission.uploads) > MAX_FILES:
        errors.append(_TOO_MANY_FILES.fill(len(submission.uploads), MAX_FILES))
    for file in files:
        try:
            results += file.result()
        except (InputError, WorkerLost) as error:
            errors.append(error)
            crashed |= isinstance(error, WorkerLost)
    return results, Failures(Bilingual("; ", "；").joining(errors) or None, crashed)
