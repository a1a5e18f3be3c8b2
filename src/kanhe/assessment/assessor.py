"""Assessing submissions, one at a time or a manifest of them."""

import dataclasses
import datetime
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from kanhe._base.errors import UsageError
from kanhe.assessment.builder import AssessmentBuilder
from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline
from kanhe.assessment.policy import Policy
from kanhe.assessment.result import Assessment
from kanhe.documents.findings import Language
from kanhe.documents.submission import Declared, Submission
from kanhe.model.file import ModelFile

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
        self._policy, self._language = policy, language
        self._models = [] if model is None else [LoadedModel(ModelFile.load(Path(model)))]
        self._pipeline = ScoringPipeline(workers=workers, cache=cache, scheduler=scheduler)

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
        for extracted, scores in self._pipeline.score_all(submissions, self._models, as_of):
            own = scores[0] if scores else None
            yield AssessmentBuilder(extracted, own, self._policy, self._language).build()

    def close(self) -> None:
        self._pipeline.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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
