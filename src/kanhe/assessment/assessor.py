"""Assessing submissions, one at a time or many in a batch."""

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
    """Assesses many submissions, and keeps its worker processes and model loaded between them.

    Use it in a `with` block, or call `close` when you have finished.

    Args:
        model: The path of a model file. Without one, only the checks run and there is no risk.
        policy: A `Policy`, or the path of a policy file. The default is `Policy()`.
        language: The language of the findings' messages, "en" or "zh".
        workers: How many processes read files. By default it is chosen for this machine.
        cache: Whether to keep what was read from each file on disk, and reuse it.
        scheduler: The address of a Dask scheduler, whose workers then read the files.

    Example:
        with kanhe.Assessor("model.kanhe", policy="policy.toml") as assessor:
            print(assessor.assess("licence.jpg").decision)
    """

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
        """Assess the files of one merchant as one submission.

        A file that cannot be read raises nothing: it is named in the result's `error`.

        Args:
            files: The path of a picture or a PDF, or several paths.
            as_of: The day on which the documents must be valid. The default is today.
            declared: What the merchant typed, to compare with the documents.
            submission: The submission's id in the result. The default is the first file's name.

        Example:
            result = assessor.assess(["licence.jpg", "id.jpg"], submission="order-17")
        """
        given = Submission.of_files([files] if isinstance(files, str | os.PathLike) else files)
        named = dataclasses.replace(
            given, id=submission or given.id, declared=declared or Declared()
        )
        return next(self.assess_all([named], as_of=as_of))

    def assess_all(
        self, submissions: Iterable[Submission], *, as_of: datetime.date | None = None
    ) -> Iterator[Assessment]:
        """Assess each submission separately, and yield the results in the same order.

        Args:
            submissions: The submissions, usually from `read_manifest`.
            as_of: The day on which the documents must be valid. The default is each submission's
                `submitted_at`, or else today.

        Example:
            for result in assessor.assess_all(kanhe.read_manifest("uploads.csv")):
                print(result.submission, result.decision)
        """
        for extracted, scores in self._pipeline.score_all(submissions, self._models, as_of):
            own = scores[0] if scores else None
            yield AssessmentBuilder(extracted, own, self._policy, self._language).build()

    def close(self) -> None:
        """Stop the worker processes. Leaving a `with` block does this for you."""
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
    """Assess one submission. For more than one, an `Assessor` is much faster.

    A file that cannot be read raises nothing: it is named in the result's `error`.

    Args:
        files: The path of a picture or a PDF, or several paths, all from one merchant.
        model: The path of a model file. Without one, only the checks run and there is no risk.
        policy: A `Policy`, or the path of a policy file. The default is `Policy()`.
        language: The language of the findings' messages, "en" or "zh".
        as_of: The day on which the documents must be valid. The default is today.
        declared: What the merchant typed, to compare with the documents.

    Example:
        result = kanhe.assess(["licence.jpg", "id.jpg"], model="model.kanhe")
        print(result.decision, result.risk)
    """
    with Assessor(model, policy=policy, language=language) as assessor:
        return assessor.assess(files, as_of=as_of, declared=declared)
