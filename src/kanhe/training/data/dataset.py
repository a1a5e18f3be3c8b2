"""A platform's labelled examples. Pictures stay in the cache until a step needs them."""

import datetime
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from kanhe._base.errors import InputError, KanheError
from kanhe._base.progress import Progress, silent
from kanhe.assessment.rules import RULES
from kanhe.documents.rules import SPECIMEN_CODES
from kanhe.documents.submission import Submission
from kanhe.documents.transcript import Transcript
from kanhe.features.arrays import unpack
from kanhe.features.pipeline.cache import Cache, feature_cache, reading_cache
from kanhe.features.pipeline.extracted import ExtractedDocument, ExtractedSubmission
from kanhe.features.pipeline.extractor import ORIGINALS, FeatureExtractor
from kanhe.features.practice.originals import Original
from kanhe.features.text import text_features
from kanhe.training.data.leakage import metadata_of
from kanhe.training.data.splitting import SplitKeys, held_out, split_keys_of

T = TypeVar("T")


class CachedDocument(NamedTuple):
    """One document's features. Its transcript and pixels are loaded from the cache on demand."""

    key: str
    place: int
    kind: str
    has_text: bool
    page_colour: np.ndarray
    text: np.ndarray
    structured: np.ndarray
    as_of: datetime.date

    def transcript(self) -> Transcript:
        return self._load(reading_cache(), list[Transcript])[self.place]

    def original(self) -> Original:
        return unpack(self._load(feature_cache(ORIGINALS), list[bytes])[self.place], Original)

    def _load(self, cache: Cache, kind: type[T]) -> T:
        if (packed := cache.get(self.key)) is None:
            raise KanheError("the cache changed during training; run the same command again")
        return unpack(packed, kind)


class Example(NamedTuple):
    documents: tuple[CachedDocument, ...]
    forged: bool
    """Whether any of the documents is forged."""
    merchant: str
    flagged: bool = False
    """Whether the checks alone send its submission to review."""


@dataclass
class Examples:
    training: list[Example] = field(default_factory=list)
    held_out: list[Example] = field(default_factory=list)
    """Whole submissions, from merchants that are not trained on."""
    metadata: list[tuple[bool, np.ndarray]] = field(default_factory=list)
    """For each labelled submission, its label and its files' metadata."""
    synthetic: bool = False
    errors: list[str] = field(default_factory=list)

    def files(self) -> frozenset[str]:
        """The content keys of all the files."""
        examples = (*self.training, *self.held_out)
        return frozenset(each.key for example in examples for each in example.documents)

    def fingerprint(self) -> bytes:
        summary = hashlib.sha256(bytes([self.synthetic]))
        for part in (self.training, self.held_out):
            for example in part:
                summary.update(
                    bytes([example.forged, part is self.training]) + example.merchant.encode()
                )
                for each in example.documents:
                    summary.update(f"{each.key}/{each.place}".encode() + each.structured.tobytes())
        return summary.digest()


class _Entry(NamedTuple):
    split_keys: SplitKeys
    parts: list[Example]
    whole: Example | None


def has_label(submission: Submission) -> bool:
    return submission.label is not None or any(u.label is not None for u in submission.uploads)


def labelled(submissions: Sequence[Submission], settled: datetime.date | None) -> list[Submission]:
    """The submissions that have a label or an error, up to the day `settled`.

    Fraud is discovered late, so a later label of 0 cannot be trusted. Later forged rows are left
    out too: by themselves, they would make recent submissions look all forged.
    """
    return [
        each
        for each in submissions
        if each.error or has_label(each)
        if not (settled and each.submitted_at and each.submitted_at > settled)
    ]


def gather_examples(
    manifest: Path,
    submissions: Sequence[Submission],
    extractor: FeatureExtractor,
    progress: Progress = silent,
    *,
    private: bool = False,
    hold_out_all: bool = False,
) -> Examples:
    if private and (
        nameless := next((s for s in submissions if not (s.merchant or s.error)), None)
    ):
        raise InputError(
            f"{manifest}: differential privacy needs a merchant, and {nameless.id} has none"
        )
    examples, entries = Examples(), []
    for done, (extracted, originals) in enumerate(extractor.for_training(submissions), 1):
        progress(f"Reading {manifest}", done, len(submissions))
        if error := extracted.failures.error:
            examples.errors.append(f"{manifest}: {extracted.submission.id}: {error}")
            continue
        examples.synthetic |= extracted.submission.synthetic
        entries.append(_entry(extracted, originals))
        if (label := extracted.submission.label) is not None:
            examples.metadata.append((label, metadata_of(extracted)))
    apart = held_out([each.split_keys for each in entries], private=private)
    for entry, is_apart in zip(entries, apart, strict=True):
        if is_apart or hold_out_all:
            examples.held_out += filter(None, [entry.whole])
        else:
            examples.training += entry.parts
    if not (examples.held_out if hold_out_all else examples.training):
        cause = examples.errors[0] if examples.errors else "no row to train on has a label"
        raise InputError(f"the manifest {manifest} has no usable rows ({cause})")
    return examples


def flagged_by_checks(extracted: ExtractedSubmission) -> bool:
    """Whether the checks alone send it to review. A synthetic one may be a specimen."""
    checks = extracted.checks
    codes = {each.code for part in (checks.findings, *checks.by_document) for each in part}
    if extracted.submission.synthetic:
        codes -= SPECIMEN_CODES
    return any(RULES[code].effect == "review" for code in codes)


def _entry(extracted: ExtractedSubmission, packed: Sequence[bytes]) -> _Entry:
    submission, originals = extracted.submission, [unpack(each, Original) for each in packed]
    documents = [
        _stored(item, original, row, extracted.as_of)
        for item, original, row in zip(
            extracted.documents, originals, extracted.structured, strict=True
        )
    ]
    merchant = submission.merchant or submission.id
    whole = Example(
        tuple(documents), bool(submission.label), merchant, flagged_by_checks(extracted)
    )
    return _Entry(
        split_keys_of(extracted),
        list(_parts(extracted, documents, merchant)),
        None if submission.label is None else whole,
    )


def _stored(
    item: ExtractedDocument, original: Original, row: np.ndarray, as_of: datetime.date
) -> CachedDocument:
    kind, text = item.transcript.document.kind, text_features(item.transcript)
    return CachedDocument(
        item.key,
        item.place,
        kind,
        bool(original.segments),
        original.page_colour.copy(),
        text,
        row,
        as_of,
    )


def _parts(
    extracted: ExtractedSubmission, documents: Sequence[CachedDocument], merchant: str
) -> Iterator[Example]:
    """A genuine label holds for each document; a forged one, for at least one that it covers."""
    unknown: list[CachedDocument] = []
    for upload in extracted.submission.uploads:
        own = [
            each
            for each, item in zip(documents, extracted.documents, strict=True)
            if item.upload == upload
        ]
        if upload.label:
            yield Example(tuple(own), True, merchant)
        elif upload.label is False or extracted.submission.label is False:
            yield from (Example((each,), False, merchant) for each in own)
        else:
            unknown += own
    if extracted.submission.label and not any(
        upload.label for upload in extracted.submission.uploads
    ):
        yield Example(tuple(unknown), True, merchant)
