"""Assessing a stored case with the live model and its shadow."""

import functools
import hashlib
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

import msgspec

from kanhe._base.errors import KanheError
from kanhe._base.extras import require
from kanhe.assessment.builder import Judge, in_file
from kanhe.assessment.policy import Policy
from kanhe.assessment.result import Assessment
from kanhe.assessment.reuse import Imprint
from kanhe.documents.findings import Language
from kanhe.documents.submission import Submission, Upload
from kanhe.features.arrays import unpack
from kanhe.features.pipeline.extractor import Analysis, Case, Examiner, Item
from kanhe.model.detections import Inspection
from kanhe.model.file import ModelFile
from kanhe.service import model_registry
from kanhe.service.review.redaction import hidden_boxes
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.records import PagePlace, Result
from kanhe.service.storage.store import Store, set_setting

if TYPE_CHECKING:
    from kanhe.model.scorer import Scorer

_log = logging.getLogger(__name__)
_SIGHT = Analysis("sight", "sight")


class _Opinion(NamedTuple):
    model: ModelFile | None = None
    verdicts: Sequence[tuple[float, Inspection]] = ()


@dataclass(frozen=True)
class Graded:
    """A case that has been read and scored. Findings may still be added before it is judged."""

    case: Case
    policy: Policy
    live: _Opinion
    shadow: _Opinion

    @functools.cached_property
    def imprints(self) -> list[Imprint]:
        return [Imprint.of(item) for item in self.case.items]

    def result(self) -> Result:
        languages: tuple[Language, ...] = get_args(Language)
        judged = {
            each: Judge(self.policy, self.live.model, each)(self.case, self.live.verdicts)
            for each in languages
        }
        return Result(judged, [self._place(item) for item in self.case.items], self.imprints)

    def in_shadow(self) -> Assessment | None:
        model, verdicts = self.shadow
        return Judge(self.policy, model)(self.case, verdicts) if model else None

    def _place(self, item: Item) -> PagePlace:
        transcript = item.transcript
        width, height = (round(side * transcript.scale) for side in transcript.size)
        return PagePlace(
            self.case.submission.uploads.index(item.upload),
            transcript.page,
            transcript.turns,
            (width, height),
            {
                name: in_file(each.box, transcript)
                for name, each in transcript.document.fields.items()
            },
            [in_file(box, transcript) for box in hidden_boxes(transcript)],
        )


class Grader:
    """It keeps no cache, so a document lies nowhere but in the store."""

    def __init__(self, store: Store, policy: Policy, workers: int | None) -> None:
        self._store, self._policy = store, policy
        self.examiner = Examiner(workers=workers, cache=False)
        self._loaded, self._loading = functools.lru_cache(3)(self._load), threading.Lock()
        text = msgspec.json.encode(policy, order="sorted")
        self.policy_digest = hashlib.sha256(text).hexdigest()
        with store.database.begin() as connection:
            set_setting(connection, f"policy {self.policy_digest}", text.decode())

    def load_live_model(self) -> None:
        if digest := model_registry.lineup(self._store).live:
            self._model(digest)

    def grade(self, stored: StoredCase) -> Graded:
        request, lineup = stored.request, model_registry.lineup(self._store)
        uploads = tuple(
            Upload(file.name, Path(str(number)), data=stored.file(number))
            for number, file in enumerate(request.files)
        )
        name = request.submission or request.files[0].name
        submission = Submission(
            name, uploads, submitted_at=request.as_of, declared=request.declared
        )
        case = self.examiner.case(submission, _SIGHT if lineup.live or lineup.shadow else None)
        try:
            shadow = self._opinion(case, lineup.shadow)
        except KanheError as error:  # The shadow must never cost an assessment.
            _log.warning("the shadow model failed: %s", error)
            shadow = _Opinion()
        return Graded(case, self._policy, self._opinion(case, lineup.live), shadow)

    def _opinion(self, case: Case, digest: str) -> _Opinion:
        if not digest:
            return _Opinion()
        model, scorer = self._model(digest)
        inspections = [unpack(scorer.inspect(item.analysis), Inspection) for item in case.items]
        risks = scorer.risks(case, inspections).tolist()
        return _Opinion(model, list(zip(risks, inspections, strict=True)))

    def _model(self, digest: str) -> tuple[ModelFile, "Scorer"]:
        with self._loading:
            return self._loaded(digest)

    def _load(self, digest: str) -> tuple[ModelFile, "Scorer"]:
        require("model")
        from kanhe.model.scorer import Scorer

        model = ModelFile.load(model_registry.model_path(self._store, digest))
        return model, Scorer(model)
