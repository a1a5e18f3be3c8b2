"""Assessing submissions, one at a time or many in a batch."""

import contextlib
import dataclasses
import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from kanhe._base.languages import language_named
from kanhe.assessment import reasons
from kanhe.assessment.batch_reuse import BatchIndex
from kanhe.assessment.builder import AssessmentBuilder, PlatformFindings
from kanhe.assessment.pipeline import LoadedModel, ScoringPipeline, base_model_can_run
from kanhe.assessment.policy import Policy
from kanhe.assessment.registry_check import check_registry
from kanhe.assessment.result import Assessment
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.options import ReadingOptions
from kanhe.documents.submission import Declared, Source, Submission
from kanhe.features.pipeline.extracted import ExtractedDocument
from kanhe.model.base import BASE, NONE, load_model
from kanhe.registry import open_registry

File = str | os.PathLike[str]


class Assessor:
    """Assesses many submissions, and keeps its worker processes and model loaded between them.

    Use it in a `with` block, or call `close` when you have finished.

    Args:
        model: The path of a model file. The default, "base", is the base model that comes with
            kanhe. With None or "none", only the checks run and there is no risk.
        policy: A `Policy`, or the path of a policy file. The default is `Policy()`.
        registry: The path of your company registry, as CSV or xlsx, or the address of its endpoint.
        block_lists: Compares documents with block lists. `kanhe assess --block-lists` supplies it.
        language: The language of the messages: "en" or "zh", or a form such as "zh-CN".
        scope: Whether to read a licence's business scope. Leaving it out is faster.
        text: Whether to give every line of text of a document of no known kind.
        workers: How many processes read files. By default it is chosen for this machine.
        cache: Whether to keep what was read from each file on disk, and reuse it.
        scheduler: The address of a Dask scheduler, whose workers then read the files.

    Example:
        with kanhe.Assessor(policy="policy.toml") as assessor:
            print(assessor.assess("licence.jpg").decision)
    """

    def __init__(
        self,
        model: File | None = BASE,
        *,
        policy: Policy | File | None = None,
        registry: File | None = None,
        block_lists: Callable[[Sequence[ExtractedDocument]], PlatformFindings] | None = None,
        language: str = "en",
        scope: bool = True,
        text: bool = False,
        workers: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
    ) -> None:
        self._language, self._block_lists = language_named(language), block_lists
        if not isinstance(policy, Policy):
            policy = Policy() if policy is None else Policy.load(Path(policy))
        self._policy = policy
        self._models: list[LoadedModel] = []
        self._why_no_model = reasons.NO_MODEL
        if model == BASE and not base_model_can_run():
            self._why_no_model = reasons.NO_MODEL_EXTRA
        elif model is not None and model != NONE:
            self._models.append(LoadedModel(load_model(model)))
        self._registry = None if registry is None else open_registry(registry, cache=cache)
        self._pipeline = ScoringPipeline(
            workers=workers,
            cache=cache,
            scheduler=scheduler,
            options=ReadingOptions(scope, text),
            registry=self._registry,
        )

    def assess(
        self,
        files: Source | Iterable[Source],
        *,
        as_of: datetime.date | None = None,
        declared: Declared | None = None,
        submission: str | None = None,
    ) -> Assessment:
        """Assess the files of one merchant as one submission.

        A file that cannot be read raises nothing: it is named in the result's `error`.

        Args:
            files: A picture or a PDF, or several. Each is a path, bytes or a binary file object.
            as_of: The day on which the documents must be valid. The default is today.
            declared: What the merchant typed, to compare with the documents.
            submission: The submission's id in the result. The default is the first file's name.

        Example:
            result = assessor.assess(["licence.jpg", "id.jpg"], submission="order-17")
        """
        given = Submission.of_files(files)
        named = dataclasses.replace(
            given, id=submission or given.id, declared=declared or Declared()
        )
        return next(self.assess_all([named], as_of=as_of))

    def assess_all(
        self,
        submissions: Iterable[Submission],
        *,
        as_of: datetime.date | None = None,
        reuse: bool = True,
    ) -> Iterator[Assessment]:
        """Assess each submission, and yield the results in the same order.

        Args:
            submissions: The submissions, usually from `read_manifest`.
            as_of: The day on which the documents must be valid. The default is each submission's
                `submitted_at`, or else today.
            reuse: Whether to compare each submission that has a `merchant` with the earlier ones of
                other merchants in this call. The later submission gets the finding.

        Example:
            for result in assessor.assess_all(kanhe.read_manifest("uploads.csv")):
                print(result.submission, result.decision)
        """
        if self._registry:
            self._registry.refresh()
        policy, scored = self._policy, self._pipeline.score_all(submissions, self._models, as_of)
        named = isinstance(submissions, Sequence) and any(each.merchant for each in submissions)
        with contextlib.closing(BatchIndex()) as index:
            for extracted, scores, listings in scored:
                submission, documents = extracted.submission, extracted.documents
                read = [each.transcript.document for each in documents]
                parts = [check_registry(read, listings, complete=policy.registry_complete)]
                if self._block_lists:
                    parts.append(self._block_lists(documents))
                if reuse and submission.merchant:
                    named, fingerprints = True, list(map(Fingerprint.of, documents))
                    parts.append(
                        index.check_and_add(submission.id, submission.merchant, fingerprints)
                    )
                elif (
                    reuse and named
                ):  # A batch with no merchants at all did not ask for this check.
                    parts.append(PlatformFindings(unchecked=[reasons.NO_MERCHANT("reuse")]))
                own, platform = scores[0] if scores else None, PlatformFindings.joined(*parts)
                yield AssessmentBuilder(
                    extracted, own, policy, self._language, platform, self._why_no_model
                ).build()

    def close(self) -> None:
        """Stop the worker processes. Leaving a `with` block does this for you."""
        self._pipeline.close()
        if self._registry:
            self._registry.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def assess(
    files: Source | Iterable[Source],
    *,
    model: File | None = BASE,
    policy: Policy | File | None = None,
    registry: File | None = None,
    language: str = "en",
    scope: bool = True,
    text: bool = False,
    as_of: datetime.date | None = None,
    declared: Declared | None = None,
) -> Assessment:
    """Assess one submission. For more than one, an `Assessor` is much faster.

    A file that cannot be read raises nothing: it is named in the result's `error`.

    Args:
        files: A picture or a PDF, or several from one merchant. Each is a path, bytes or a binary
            file object.
        model: The path of a model file. The default, "base", is the base model that comes with
            kanhe. With None or "none", only the checks run and there is no risk.
        policy: A `Policy`, or the path of a policy file. The default is `Policy()`.
        registry: The path of your company registry, as CSV or xlsx, or the address of its endpoint.
        language: The language of the messages: "en" or "zh", or a form such as "zh-CN".
        scope: Whether to read a licence's business scope. Leaving it out is faster.
        text: Whether to give every line of text of a document of no known kind.
        as_of: The day on which the documents must be valid. The default is today.
        declared: What the merchant typed, to compare with the documents.

    Example:
        result = kanhe.assess(["licence.jpg", "id.jpg"])
        print(result.decision, result.risk)
    """
    with Assessor(
        model, policy=policy, registry=registry, language=language, scope=scope, text=text
    ) as assessor:
        return assessor.assess(files, as_of=as_of, declared=declared)
