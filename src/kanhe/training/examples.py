"""A platform's labelled examples. Pictures stay in the cache until a batch needs them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kanhe._base.errors import InputError, KanheError
from kanhe._base.progress import Progress, silent
from kanhe.documents.manifest import read_manifest
from kanhe.features.arrays import unpack
from kanhe.features.cache import FeatureCache
from kanhe.features.examiner import Case, Examiner
from kanhe.features.extraction import Examined

_HELD_OUT_PERCENT = 15
_FEWEST_TO_SPLIT = 20


class Stored(NamedTuple):
    """One document."""

    key: str
    place: int
    structured: np.ndarray

    def load(self) -> Examined:
        if (packed := FeatureCache().get(self.key)) is None:
            raise KanheError(
                "the feature cache changed during training; run the same command again"
            )
        return unpack(packed, list[Examined])[self.place]


class Example(NamedTuple):
    documents: tuple[Stored, ...]
    forged: bool
    """Whether any of them is."""
    merchant: str


@dataclass
class Examples:
    training: list[Example] = field(default_factory=list)
    held_out: list[Example] = field(default_factory=list)
    """Whole submissions, from merchants that are not trained on."""
    synthetic: bool = False
    errors: list[str] = field(default_factory=list)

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


def gather_examples(
    manifest: Path, examiner: Examiner, progress: Progress = silent, *, private: bool = False
) -> Examples:
    submissions = read_manifest(manifest)
    if private and (
        nameless := next((s for s in submissions if not (s.merchant or s.error)), None)
    ):
        raise InputError(
            f"{manifest}: differential privacy needs a merchant, and {nameless.id} has none"
        )
    listed = [
        each
        for each in submissions
        if each.error or each.label is not None or any(u.label is not None for u in each.uploads)
    ]
    examples = Examples()
    for done, case in enumerate(examiner.cases(listed), 1):
        progress(f"Reading {manifest}", done, len(listed))
        submission = case.submission
        if case.error:
            examples.errors.append(f"{manifest}: {submission.id}: {case.error}")
            continue
        examples.synthetic |= submission.synthetic
        documents = [
            Stored(item.key, item.place, row)
            for item, row in zip(case.items, case.structured, strict=True)
        ]
        merchant = submission.merchant or submission.id
        # With privacy, what happens to one merchant must not depend on how many others there are.
        if (private or len(listed) >= _FEWEST_TO_SPLIT) and _is_held_out(merchant):
            if submission.label is not None:
                examples.held_out.append(Example(tuple(documents), submission.label, merchant))
        else:
            examples.training += _examples_of(case, documents, merchant)
    if not examples.training:
        cause = examples.errors[0] if examples.errors else "no row to train on has a label"
        raise InputError(f"the manifest {manifest} has no usable rows ({cause})")
    return examples


def _examples_of(case: Case, documents: Sequence[Stored], merchant: str) -> Iterator[Example]:
    """A genuine label holds for each document; a forged one, for at least one that it covers."""
    unknown: list[Stored] = []
    for upload in case.submission.uploads:
        own = [
            each for each, item in zip(documents, case.items, strict=True) if item.upload == upload
        ]
        if upload.label:
            yield Example(tuple(own), True, merchant)
        elif upload.label is False or case.submission.label is False:
            yield from (Example((each,), False, merchant) for each in own)
        else:
            unknown += own
    if case.submission.label and not any(upload.label for upload in case.submission.uploads):
        yield Example(tuple(unknown), True, merchant)


def _is_held_out(merchant: str) -> bool:
    return int.from_bytes(hashlib.sha256(merchant.encode()).digest()[:8]) % 100 < _HELD_OUT_PERCENT
