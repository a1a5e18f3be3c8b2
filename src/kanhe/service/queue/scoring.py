"""Scoring a stored case with the live model and its shadow."""

import functools
import logging
import threading
from pathlib import Path
from typing import NamedTuple

from kanhe._base.errors import KanheError
from kanhe.assessment import reasons
from kanhe.assessment.pipeline import LoadedModel, Scores, ScoringPipeline
from kanhe.documents.findings import Reason
from kanhe.documents.submission import Submission, Upload
from kanhe.features.pipeline.extracted import ExtractedSubmission
from kanhe.model.base import BASE
from kanhe.registry.businesses import Registry
from kanhe.registry.look_up import Listings
from kanhe.service import model_registry
from kanhe.service.options import Options
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.store import Store

_log = logging.getLogger(__name__)


class ScoredCase(NamedTuple):
    extracted: ExtractedSubmission
    live: Scores | None
    shadow: Scores | None
    listings: Listings | None
    why_no_model: Reason


class CaseScorer:
    """Scores cases without the cache, so that documents are kept only in the store."""

    def __init__(self, store: Store, options: Options, registry: Registry | None) -> None:
        self._store = store
        self.pipeline = ScoringPipeline(
            workers=options.workers, cache=False, options=options.reading, registry=registry
        )
        self._loaded, self._loading = functools.lru_cache(3)(self._load), threading.Lock()
        # Load it now, so that a bad model stops the service at start.
        self._model(model_registry.selection(store).live)

    def score(self, case: StoredCase) -> ScoredCase:
        selection = model_registry.selection(self._store)
        live, shadow = self._model(selection.live), None
        try:
            shadow = self._model(selection.shadow)
        except KanheError as error:  # A broken shadow model must not stop the assessment.
            _log.warning("the shadow model failed: %s", error)
        models = [each for each in (live, shadow) if each]
        ((extracted, scores, listings),) = self.pipeline.score_all([_submission(case)], models)
        why = reasons.NO_MODEL_EXTRA if selection.live == BASE else reasons.NO_MODEL
        return ScoredCase(
            extracted, scores[0] if live else None, scores[-1] if shadow else None, listings, why
        )

    def _model(self, name: str) -> LoadedModel | None:
        with self._loading:
            return self._loaded(name) if name else None

    def _load(self, name: str) -> LoadedModel | None:
        if not (file := model_registry.load(self._store, name)):
            return None
        (model := LoadedModel(file)).scorer()
        return model


def _submission(case: StoredCase) -> Submission:
    request = case.request
    uploads = tuple(
        Upload(file.name, Path(str(number)), data=case.file(number))
        for number, file in enumerate(request.files)
    )
    name = request.submission or request.files[0].name
    return Submission(name, uploads, submitted_at=request.as_of, declared=request.declared)
