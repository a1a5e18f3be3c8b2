"""The one path from a submission to its checks and scores. Every interface uses it."""

import datetime
import functools
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, Self

from kanhe._base.extras import missing_module, require
from kanhe._base.processes.workers import run_ahead
from kanhe.documents.options import ReadingOptions
from kanhe.documents.submission import Submission, Upload
from kanhe.features.arrays import pack, unpack
from kanhe.features.pipeline.cache import feature_cache
from kanhe.features.pipeline.extracted import ExtractedDocument, ExtractedSubmission, collect
from kanhe.features.pipeline.extractor import FeatureExtractor, LoadedFile
from kanhe.features.visual.inputs import VisualInputs
from kanhe.model.detections import Detections
from kanhe.model.file import ModelFile
from kanhe.registry.businesses import Registry
from kanhe.registry.look_up import Listings, look_up

if TYPE_CHECKING:
    from kanhe.model.scorer import Scorer

_log = logging.getLogger(__name__)


@functools.cache
def base_model_can_run() -> bool:
    """False if the extra `model` is not installed. The first call then says so."""
    if module := missing_module("model"):
        _log.warning(
            "warning: the base model cannot run, as %s is not installed, so no edit will be found. "
            "In kanhe's folder, run: pip install '.[model]'. To run only the checks without this "
            "warning, give --model none",
            module,
        )
    return not module


class LoadedModel:
    """A model that loads in the background, as importing torch is as slow as reading a file."""

    def __init__(self, file: ModelFile) -> None:
        self.file, self.cache = file, feature_cache(f"edits-{file.detector_digest}")
        self._loading = (thread := ThreadPoolExecutor(1)).submit(self._load)
        thread.shutdown(wait=False)

    def scorer(self) -> "Scorer":
        """Waits until it has loaded, and raises if it could not."""
        return self._loading.result()

    def _load(self) -> "Scorer":
        require("model")
        from kanhe.model.scorer import Scorer

        return Scorer(self.file)


class Scores(NamedTuple):
    """One model's output for a submission. Each list has an entry for each document."""

    model: ModelFile
    risks: list[float]
    detections: list[Detections]


class ScoredSubmission(NamedTuple):
    extracted: ExtractedSubmission
    scores: list[Scores]
    """In the order of the models."""
    listings: Listings | None
    """What the registry has for each licence. None if there is no registry."""


class ScoringPipeline:
    """Reads, checks and scores submissions.

    Torch runs only in this object's threads, so the caller's thread keeps its settings.
    """

    def __init__(
        self,
        *,
        workers: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
        options: ReadingOptions | None = None,
        registry: Registry | None = None,
    ) -> None:
        self._registry = registry
        self._extractor = FeatureExtractor(
            workers=workers, cache=cache, scheduler=scheduler, options=options
        )
        self._cache, self.cores = cache, self._extractor.count
        self._threads = ThreadPoolExecutor(2 * self.cores)

    def score_all(
        self,
        submissions: Iterable[Submission],
        models: Sequence[LoadedModel],
        as_of: datetime.date | None = None,
    ) -> Iterator[ScoredSubmission]:
        """Yield results in order. With no models, only the checks run. It is thread-safe."""
        started = (self._threads.submit(self._score, each, models, as_of) for each in submissions)
        for scoring in run_ahead(started, 4 * self.cores):
            yield scoring.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._extractor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score(
        self, submission: Submission, models: Sequence[LoadedModel], as_of: datetime.date | None
    ) -> ScoredSubmission:
        files = self._extractor.for_each_file(submission, functools.partial(self._detect, models))
        found, failures = collect(submission, files)
        documents = [document for document, _ in found]
        listings = None
        if self._registry:
            listings = look_up(self._registry, [each.transcript.document for each in documents])
        listed = (row for each in (listings or {}).values() for row in each.businesses)
        known = (name for row in listed for name in (row.name, row.representative))
        documents = self._extractor.read_again(documents, submission.declared, known)
        extracted = ExtractedSubmission.checked(submission, documents, failures, as_of)
        scores = []
        for number, model in enumerate(models):
            detections = [by_model[number] for _, by_model in found]
            risks = model.scorer().risks(extracted, detections).tolist()
            scores.append(Scores(model.file, risks, detections))
        return ScoredSubmission(extracted, scores, listings)

    def _detect(
        self, models: Sequence[LoadedModel], upload: Upload
    ) -> list[tuple[ExtractedDocument, list[Detections]]]:
        """Each document of a file, with what each model's edit detector finds in it."""
        file = LoadedFile.of(upload)
        cached = [model.cache.get(file.key) if self._cache else None for model in models]
        documents, inputs = self._extractor.extract(file, None if all(cached) else "visual_inputs")
        by_model = []
        for model, packed in zip(models, cached, strict=True):
            if packed:
                by_model.append(unpack(packed, list[Detections]))
                continue
            by_model.append([model.scorer().detect(unpack(each, VisualInputs)) for each in inputs])
            if self._cache:
                model.cache.put(file.key, pack(by_model[-1]), required=False)
        return [(each, [found[each.place] for found in by_model]) for each in documents]
