"""Assessing submissions, one at a time or a manifest of them."""

import dataclasses
import datetime
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Self

from kanhe._base.errors import UsageError
from kanhe._base.extras import require
from kanhe.assessment.builder import Judge
from kanhe.assessment.policy import Policy
from kanhe.assessment.result import Assessment
from kanhe.documents.findings import Language
from kanhe.documents.submission import Declared, Submission
from kanhe.features.arrays import unpack
from kanhe.features.pipeline.extractor import Analysis, Examiner
from kanhe.model.detections import Inspection
from kanhe.model.file import ModelFile

if TYPE_CHECKING:
    from kanhe.model.scorer import Scorer

File = str | os.PathLike[str]


class Assessor:
    """Keeps its worker processes and its model ready. Use it in a `with` block."""

    def __init__(
        self,
        model: File | None = None,
        *,
        policy: Policy | File | None = None,
        language: Language = "en",
        workers: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
    ) -> None:
        if language not in ("en", "zh"):
            raise UsageError("the language must be 'en' or 'zh'")
        if not isinstance(policy, Policy):
            policy = Policy() if policy is None else Policy.load(Path(policy))
        loaded = None if model is None else ModelFile.load(Path(model))
        self._judge = Judge(policy, loaded, language)
        # Importing torch takes as long as reading the first file, so the two run side by side.
        # Its own thread also keeps torch to one core, and leaves the caller's thread as it is.
        self._torch = ThreadPoolExecutor(1)
        self._scorer = loaded and self._torch.submit(_load_scorer, loaded)
        analysis = (
            Analysis(f"edits-{loaded.detector_digest}", "sight", self._inspect) if loaded else None
        )
        self._examiner = Examiner(analysis, workers=workers, cache=cache, scheduler=scheduler)

    def assess(
        self,
        files: File | Iterable[File],
        *,
        as_of: datetime.date | None = None,
        declared: Declared | None = None,
        submission: str | None = None,
    ) -> Assessment:
        """Judge the files of one merchant. A file that cannot be read is reported in `error`."""
        given = Submission.of_files([files] if isinstance(files, str | os.PathLike) else files)
        named = dataclasses.replace(
            given, id=submission or given.id, declared=declared or Declared()
        )
        return next(self.assess_all([named], as_of=as_of))

    def assess_all(
        self, submissions: Iterable[Submission], *, as_of: datetime.date | None = None
    ) -> Iterator[Assessment]:
        """Judge each submission by itself, and yield the results in order."""
        for case in self._examiner.cases(submissions, as_of):
            if not self._scorer:
                yield self._judge(case)
                continue
            inspections = [unpack(item.analysis, Inspection) for item in case.items]
            risks = (
                self._torch.submit(self._scorer.result().risks, case, inspections).result().tolist()
            )
            yield self._judge(case, list(zip(risks, inspections, strict=True)))

    def close(self) -> None:
        self._examiner.close()
        self._torch.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _inspect(self, sight: bytes) -> bytes:
        assert self._scorer
        return self._scorer.result().inspect(sight)


def assess(
    files: File | Iterable[File],
    *,
    model: File | None = None,
    policy: Policy | File | None = None,
    language: Language = "en",
    as_of: datetime.date | None = None,
    declared: Declared | None = None,
) -> Assessment:
    """Judge one submission. For more than one, an `Assessor` is much faster."""
    with Assessor(model, policy=policy, language=language) as assessor:
        return assessor.assess(files, as_of=as_of, declared=declared)


def _load_scorer(model: ModelFile) -> "Scorer":
    require("model")
    from kanhe.model.scorer import Scorer

    return Scorer(model)
