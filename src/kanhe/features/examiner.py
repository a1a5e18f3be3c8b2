"""From submissions to their documents, checks and features, on every core."""

import datetime
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kanhe._base.errors import InputError, KanheError
from kanhe._base.files import read_file
from kanhe._base.workers import WorkerLost, Workers, run_ahead
from kanhe.documents.checking import Checks
from kanhe.documents.limits import MAX_FILE_BYTES, MAX_FILES, MAX_SECONDS
from kanhe.documents.submission import Submission, Upload
from kanhe.features.arrays import unpack
from kanhe.features.cache import FeatureCache, content_key
from kanhe.features.extraction import Examined
from kanhe.features.structured import structured_features


class Item(NamedTuple):
    """A document, and where it came from."""

    upload: Upload
    key: str
    place: int
    """Among the documents of its file."""
    examined: Examined


@dataclass(frozen=True)
class Case:
    submission: Submission
    items: list[Item]
    checks: Checks
    structured: np.ndarray
    error: str | None
    """Why some or all of its files are not among `items`."""


class Examiner:
    def __init__(self, *, workers: int | None = None, cache: bool = True) -> None:
        self._cache = FeatureCache() if cache else None
        task = "kanhe.features.extraction:examine"
        self._workers = Workers(task, count=workers, seconds=MAX_SECONDS)
        # One thread more than workers, so that the next file is read while they are all busy.
        self._threads = ThreadPoolExecutor(self._workers.count + 1)

    def cases(
        self, submissions: Iterable[Submission], as_of: datetime.date | None = None
    ) -> Iterator[Case]:
        """In order. `as_of` overrides each submission's own date; today stands in for neither."""
        started = ((each, self._start(each)) for each in submissions)
        for submission, futures in run_ahead(started, 4 * self._workers.count):
            date = as_of or submission.submitted_at or datetime.date.today()
            yield _case(submission, futures, date)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, submission: Submission) -> list[Future[list[Item]]]:
        uploads = submission.uploads if len(submission.uploads) <= MAX_FILES else ()
        return [self._threads.submit(self._examine, upload) for upload in uploads]

    def _examine(self, upload: Upload) -> list[Item]:
        data = read_file(upload.path, "the file", limit=MAX_FILE_BYTES, shown_as=upload.name)
        key = content_key(data)
        packed = self._cache.get(key) if self._cache else None
        if packed is None:
            try:
                packed = self._workers.submit(data).result()
            except WorkerLost as error:
                raise InputError(f"the file {upload.name} could not be read: {error}") from None
            except KanheError as error:
                raise InputError(f"the file {upload.name} {error}") from None
            if self._cache:
                self._cache.put(key, packed)
        return [Item(upload, key, *each) for each in enumerate(unpack(packed, list[Examined]))]


def _case(submission: Submission, futures: list[Future[list[Item]]], as_of: datetime.date) -> Case:
    items: list[Item] = []
    errors = [submission.error] if submission.error else []
    if len(submission.uploads) > MAX_FILES:
        errors.append(f"it has {len(submission.uploads)} files; the limit is {MAX_FILES}")
    for future in futures:
        try:
            items += future.result()
        except InputError as error:
            errors.append(str(error))
    documents = [item.examined.document for item in items]
    checks = Checks(documents, submission.declared, as_of)
    structured = structured_features(documents, [item.examined.origin for item in items], checks)
    return Case(submission, items, checks, structured, "; ".join(errors) or None)
