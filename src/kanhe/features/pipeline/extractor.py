"""Reading uploads on every core. The transcripts of a file that was read before are cached."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Self, TypeVar

from kanhe._base.errors import InputError, KanheError, UsageError
from kanhe._base.files import read_file
from kanhe._base.languages import Bilingual
from kanhe._base.processes.workers import WorkerLost, Workers, WorkersUnavailable, run_ahead
from kanhe.documents import plugin
from kanhe.documents.checks.near_misses import near_misses
from kanhe.documents.limits import MAX_FILE_BYTES, MAX_SECONDS
from kanhe.documents.options import ReadingOptions
from kanhe.documents.submission import Declared, Submission, Upload
from kanhe.documents.transcript import Transcript
from kanhe.features.arrays import pack, unpack
from kanhe.features.pipeline.cache import content_key, feature_cache, reading_cache
from kanhe.features.pipeline.cluster import ClusterWorkers
from kanhe.features.pipeline.extracted import (
    ExtractedDocument,
    ExtractedSubmission,
    collect,
    uploads_to_read,
)
from kanhe.features.pipeline.worker import ExtractionReply, ExtractionRequest, Product

T = TypeVar("T")
_THE_FILE = Bilingual("the file", "文件")
ORIGINALS = "originals"
"""The name of the cache that holds what training needs of each document's pixels."""


class LoadedFile(NamedTuple):
    upload: Upload
    data: bytes
    key: str

    @classmethod
    def of(cls, upload: Upload) -> Self:
        if (data := upload.data) is None:
            data = read_file(upload.path, _THE_FILE, limit=MAX_FILE_BYTES, shown_as=upload.name)
        elif not data:
            raise InputError(_fault(upload, Bilingual("is empty", "是空文件")))
        return cls(upload, data, content_key(data))


class FeatureExtractor:
    def __init__(
        self,
        *,
        workers: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
        options: ReadingOptions | None = None,
    ) -> None:
        """With the address of a Dask `scheduler`, its workers read the files."""
        if workers is not None and not (isinstance(workers, int) and workers > 0):
            raise UsageError("workers must be a whole number, 1 or more")
        self._readings = reading_cache() if cache else None
        self.options, self._plugins = options or ReadingOptions(), plugin.sources()
        task = "kanhe.features.pipeline.worker:extract_file"
        self._workers = (
            ClusterWorkers(scheduler, task, seconds=MAX_SECONDS)
            if scheduler
            else Workers(
                task, count=workers, seconds=MAX_SECONDS, paths=plugin.import_paths(self._plugins)
            )
        )
        self.count = self._workers.count
        # More threads than workers, so that workers stay busy while a thread does other work.
        self._threads = ThreadPoolExecutor(2 * self.count)

    def extract(
        self, file: LoadedFile, product: Product | None = None, *, must_cache: bool = False
    ) -> tuple[list[ExtractedDocument], list[bytes]]:
        """The file's documents and, if one is named, the packed `product` of each."""
        part = self.options.cache_part
        cached = self._readings.get(file.key, part) if self._readings else None
        reading, products = unpack(cached, list[Transcript]) if cached else None, list[bytes]()
        if reading is None or product:
            request = ExtractionRequest(file.data, reading, product, self.options, self._plugins)
            reply = self._ask_a_worker(file.upload, request)
            if self._readings and reading is None:
                self._readings.put(file.key, pack(reply.reading), part, required=must_cache)
            reading, products = reply.reading, reply.products
        documents = [
            ExtractedDocument(file.upload, file.key, place, each)
            for place, each in enumerate(reading)
        ]
        return documents, products

    def read_again(
        self,
        documents: Sequence[ExtractedDocument],
        declared: Declared,
        known: Iterable[str | None] = (),
    ) -> list[ExtractedDocument]:
        """The documents, after a second look at each name that nearly matches another."""
        read = [each.transcript.document for each in documents]
        documents = list(documents)
        misses = near_misses(read, (declared.name, declared.person, *known))
        for number, own in itertools.groupby(misses, key=lambda each: each.document):
            document, wanted = documents[number], tuple(each._replace(document=0) for each in own)
            # If the file is gone or has changed, the first reading stands.
            with contextlib.suppress(InputError, WorkerLost):
                if (file := LoadedFile.of(document.upload)).key == document.key:
                    request = ExtractionRequest(
                        file.data, [document.transcript], None, self.options, (), wanted
                    )
                    (again,) = self._ask_a_worker(file.upload, request).reading
                    documents[number] = document._replace(transcript=again)
        return documents

    def for_each_file(
        self, submission: Submission, work: Callable[[Upload], list[T]]
    ) -> list[Future[list[T]]]:
        """Start `work` on the files in parallel. `collect` waits for the results."""
        return [self._threads.submit(work, upload) for upload in uploads_to_read(submission)]

    def for_training(
        self, submissions: Iterable[Submission]
    ) -> Iterator[tuple[ExtractedSubmission, list[bytes]]]:
        """In order, each with its documents' packed `Original`s, which also stay in the cache."""
        started = ((each, self.for_each_file(each, self._with_originals)) for each in submissions)
        for submission, files in run_ahead(started, 4 * self.count):
            pairs, failures = collect(submission, files)
            documents, originals = [each for each, _ in pairs], [each for _, each in pairs]
            documents = self.read_again(documents, submission.declared)
            yield ExtractedSubmission.checked(submission, documents, failures), originals

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _with_originals(self, upload: Upload) -> list[tuple[ExtractedDocument, bytes]]:
        file, cache = LoadedFile.of(upload), feature_cache(ORIGINALS)
        cached = cache.get(file.key)
        documents, made = self.extract(file, None if cached else "original", must_cache=True)
        if not cached:
            cache.put(file.key, pack(made), required=True)
        return list(zip(documents, unpack(cached, list[bytes]) if cached else made, strict=True))

    def _ask_a_worker(self, upload: Upload, request: ExtractionRequest) -> ExtractionReply:
        try:
            reply = unpack(self._workers.submit(pack(request)).result(), ExtractionReply)
            if reply.plugin_not_imported:
                raise WorkersUnavailable(reply.plugin_not_imported)
            if reply.plugin_failed:
                raise WorkerLost(Bilingual(*reply.plugin_failed))
            return reply
        except WorkersUnavailable:
            raise
        except WorkerLost as error:
            lost = Bilingual("could not be read: {}", "无法读取：{}").fill(error)
            raise WorkerLost(_fault(upload, lost)) from None
        except KanheError as error:
            raise InputError(_fault(upload, error)) from None


def _fault(upload: Upload, cause: object) -> Bilingual:
    return Bilingual("{} {} {}").fill(_THE_FILE, upload.name, cause)
