"""From submissions to their documents, checks and features, on every core."""

import datetime
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kanhe._base.errors import InputError, KanheError, UsageError
from kanhe._base.files import read_file
from kanhe._base.processes.workers import WorkerLost, Workers, WorkersUnavailable, run_ahead
from kanhe.documents.checks.submission import Checks
from kanhe.documents.limits import MAX_FILE_BYTES, MAX_FILES, MAX_SECONDS
from kanhe.documents.submission import Submission, Upload
from kanhe.documents.transcript import Transcript
from kanhe.features.arrays import pack, unpack
from kanhe.features.pipeline.cache import Cache, content_key, feature_cache, reading_cache
from kanhe.features.pipeline.cluster import ClusterWorkers
from kanhe.features.pipeline.worker import Delivery, Order, Product
from kanhe.features.structured import structured_features

_log = logging.getLogger(__name__)


class Analysis(NamedTuple):
    """Work on each document's pixels, beyond reading it."""

    name: str
    """Of its cache. It must change whenever the results would."""
    product: Product
    refine: Callable[[bytes], bytes] = bytes
    """Runs in this process, in several threads."""
    needs_cache: bool = False
    """Whether its results are loaded from the cache later, so that work cannot go on without it."""


class Item(NamedTuple):
    """A document, and where it came from."""

    upload: Upload
    key: str
    place: int
    """Among the documents of its file."""
    transcript: Transcript
    analysis: bytes
    """Empty if none was asked for."""


@dataclass(frozen=True)
class Case:
    submission: Submission
    items: list[Item]
    checks: Checks
    structured: np.ndarray
    as_of: datetime.date
    error: str | None
    """Why some or all of its files are not among `items`."""
    crashed: bool = False
    """Whether a file crashed its workers or ran out of time. That may be this machine's fault."""


class Examiner:
    def __init__(
        self,
        analysis: Analysis | None = None,
        *,
        workers: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
    ) -> None:
        """With the address of a Dask `scheduler`, its workers read the files."""
        if workers is not None and not (isinstance(workers, int) and workers > 0):
            raise UsageError("workers must be a whole number, 1 or more")
        self._analysis, self._readings = analysis, reading_cache() if cache else None
        self._cache_failed = False
        task = "kanhe.features.pipeline.worker:examine"
        self._workers = (
            ClusterWorkers(scheduler, task, seconds=MAX_SECONDS)
            if scheduler
            else Workers(task, count=workers, seconds=MAX_SECONDS)
        )
        self.count = self._workers.count
        # More threads than workers, which then stay busy while a thread loads a file or refines.
        self._threads = ThreadPoolExecutor(2 * self.count)

    def case(self, submission: Submission, analysis: Analysis | None) -> Case:
        return _case(submission, self._start(submission, analysis), None)

    def cases(
        self, submissions: Iterable[Submission], as_of: datetime.date | None = None
    ) -> Iterator[Case]:
        """In order. `as_of` overrides each submission's own date; today stands in for neither."""
        started = ((each, self._start(each, self._analysis)) for each in submissions)
        for submission, futures in run_ahead(started, 4 * self.count):
            yield _case(submission, futures, as_of)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, submission: Submission, analysis: Analysis | None) -> list[Future[list[Item]]]:
        uploads = submission.uploads if len(submission.uploads) <= MAX_FILES else ()
        return [self._threads.submit(self._examine, upload, analysis) for upload in uploads]

    def _examine(self, upload: Upload, analysis: Analysis | None) -> list[Item]:
        if (data := upload.data) is None:
            data = read_file(upload.path, "the file", limit=MAX_FILE_BYTES, shown_as=upload.name)
        elif not data:
            raise InputError(f"the file {upload.name} is empty")
        key, cache = content_key(data), self._readings and analysis and feature_cache(analysis.name)
        stored = self._readings and self._readings.get(key)
        reading = unpack(stored, list[Transcript]) if stored else None
        stored = cache.get(key) if cache else None
        analyses = unpack(stored, list[bytes]) if stored else []
        if reading is None or (analysis and not analyses):
            delivery = self._deliver(upload, Order(data, reading, analysis and analysis.product))
            if self._readings and reading is None:
                self._keep(self._readings, key, pack(delivery.reading), analysis)
            reading = delivery.reading
            analyses = list(map(analysis.refine, delivery.products)) if analysis else []
            if cache:
                self._keep(cache, key, pack(analyses), analysis)
        return [
            Item(upload, key, place, each, analyses[place] if analyses else b"")
            for place, each in enumerate(reading)
        ]

    def _keep(self, cache: Cache, key: str, packed: bytes, analysis: Analysis | None) -> None:
        try:
            cache.put(key, packed)
        except KanheError as error:
            if analysis and analysis.needs_cache:
                raise KanheError(
                    f"training needs the cache ({error}); free space, or set KANHE_HOME"
                ) from None
            if not self._cache_failed:
                self._cache_failed = True
                _log.warning("warning: going on without the cache: %s", error)

    def _deliver(self, upload: Upload, order: Order) -> Delivery:
        try:
            return unpack(self._workers.submit(pack(order)).result(), Delivery)
        except WorkersUnavailable:
            raise
        except WorkerLost as error:
            raise WorkerLost(f"the file {upload.name} could not be read: {error}") from None
        except KanheError as error:
            raise InputError(f"the file {upload.name} {error}") from None


def _case(
    submission: Submission, futures: list[Future[list[Item]]], as_of: datetime.date | None
) -> Case:
    as_of = as_of or submission.submitted_at or datetime.date.today()
    items, crashed = list[Item](), False
    errors = [submission.error] if submission.error else []
    if len(submission.uploads) > MAX_FILES:
        errors.append(f"it has {len(submission.uploads)} files; the limit is {MAX_FILES}")
    for future in futures:
        try:
            items += future.result()
        except (InputError, WorkerLost) as error:
            errors.append(str(error))
            crashed |= isinstance(error, WorkerLost)
    documents = [item.transcript.document for item in items]
    checks = Checks(documents, submission.declared, as_of)
    structured = structured_features(documents, [item.transcript.origin for item in items], checks)
    return Case(submission, items, checks, structured, as_of, "; ".join(errors) or None, crashed)
