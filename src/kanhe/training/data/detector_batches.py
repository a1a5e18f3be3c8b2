"""Training batches for the edit detector: pages with practice edits, and known forgeries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kanhe.features.practice.samples import PracticeSample, make_sample
from kanhe.training.data.dataset import CachedDocument, Example

_COLUMNS, _MOST_EDITS, _VARIED_SHARE = 320, 4, 0.85
# Without pages like these, training undoes what the base model learned from them.
_FILLED_SHARE, _UNEDITED_SHARE = 0.06, 0.15
_FORGERY_EVERY = 4  # On average, one batch in this many has a known forgery.


class DetectorExample(NamedTuple):
    documents: tuple[CachedDocument, ...]
    donor: CachedDocument | None
    """The document to take pieces from. None for a known forgery, which gets no practice edits."""
    seed: tuple[int, ...]

    def samples(self, rng: Generator, *, practice: bool) -> list[PracticeSample]:
        donor = (self.donor or self.documents[0]).original().crop()
        edited = bool(self.donor) and practice and rng.random() > _UNEDITED_SHARE
        edits = int(rng.integers(1, _MOST_EDITS + 1)) if edited else 0
        filled = edited and rng.random() < _FILLED_SHARE
        vary = rng.random() < _VARIED_SHARE
        return [
            make_sample(
                each.original().crop(),
                donor,
                rng,
                edits=edits,
                columns=_COLUMNS,
                vary=vary,
                filled=filled,
            )
            for each in self.documents
        ]


class DocumentPool:
    """Genuine documents with text on them, from which to pick pages and donors."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.documents = [
            each for example in examples if not example.forged for each in with_text(example)
        ]
        self._forged = [found for each in examples if each.forged and (found := with_text(each))]
        self._by_kind: dict[str, list[CachedDocument]] = {}
        for each in self.documents:
            self._by_kind.setdefault(each.kind, []).append(each)

    def donor_for(self, document: CachedDocument, rng: Generator) -> CachedDocument:
        """A random other document of the same kind, or `document` itself if there is none."""
        alike = self._by_kind.get(document.kind, [document])
        place = rng.integers(len(alike))
        return alike[place - 1] if alike[place] is document else alike[place]

    def detector_batch(self, count: int, *seed: int) -> list[DetectorExample]:
        """A random batch that depends only on the documents and `seed`."""
        rng, detector_batch = np.random.default_rng(seed), []
        if self._forged and not rng.integers(_FORGERY_EVERY):
            forged = self._forged[rng.integers(len(self._forged))]
            detector_batch.append(DetectorExample(forged[:3], None, (*seed, number_of(forged[0]))))
        while self.documents and len(detector_batch) < count:
            page = self.documents[rng.integers(len(self.documents))]
            own_seed = (*seed, number_of(page), len(detector_batch))
            detector_batch.append(DetectorExample((page,), self.donor_for(page, rng), own_seed))
        return detector_batch


def with_text(example: Example) -> tuple[CachedDocument, ...]:
    return tuple(each for each in example.documents if each.has_text)


def number_of(document: CachedDocument) -> int:
    """A stable number for the document, for use in random seeds."""
    return int(document.key[:12], 16) + document.place
