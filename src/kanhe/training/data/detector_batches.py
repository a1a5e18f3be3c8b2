"""The first stage's lessons: pages with practice edits, for the edit detector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor

from kanhe.features.practice.samples import exercise
from kanhe.model.detector import EditDetector
from kanhe.training.data.dataset import Example, Stored
from kanhe.training.learners.detector_loss import exercise_loss, known_forgery_loss

_COLUMNS, _MOST_EDITS, _VARIED_SHARE = 320, 4, 0.85
_FORGERY_EVERY = 4  # Steps.


class Drill(NamedTuple):
    documents: tuple[Stored, ...]
    donor: Stored | None
    """None for a known forgery, which is taken as it is."""
    seed: tuple[int, ...]

    def loss(self, detector: EditDetector, *, practice: bool) -> Tensor:
        chance = np.random.default_rng(self.seed)
        donor = (self.donor or self.documents[0]).original().close_up()
        edits = int(chance.integers(1, _MOST_EDITS + 1)) if self.donor and practice else 0
        vary = chance.random() < _VARIED_SHARE
        pages = [
            exercise(
                each.original().close_up(), donor, chance, edits=edits, columns=_COLUMNS, vary=vary
            )
            for each in self.documents
        ]
        if self.donor:
            return exercise_loss(detector(pages[0].traces, chance), pages[0])
        return known_forgery_loss([detector(each.traces, chance) for each in pages])


class Stock:
    """Genuine documents with text on them, from which to pick pages and donors."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.documents = [
            each for example in examples if not example.forged for each in with_text(example)
        ]
        self._forged = [found for each in examples if each.forged and (found := with_text(each))]
        self._by_kind: dict[str, list[Stored]] = {}
        for each in self.documents:
            self._by_kind.setdefault(each.kind, []).append(each)

    def donor_for(self, document: Stored, chance: Generator) -> Stored:
        """Another of its kind, if there is one."""
        alike = self._by_kind.get(document.kind, [document])
        place = chance.integers(len(alike))
        return alike[place - 1] if alike[place] is document else alike[place]

    def drills(self, count: int, *seed: int) -> list[Drill]:
        """They depend on nothing but the documents and `seed`."""
        chance, drills = np.random.default_rng(seed), []
        if self._forged and not chance.integers(_FORGERY_EVERY):
            forged = self._forged[chance.integers(len(self._forged))]
            drills.append(Drill(forged[:3], None, (*seed, number_of(forged[0]))))
        while self.documents and len(drills) < count:
            page = self.documents[chance.integers(len(self.documents))]
            own_seed = (*seed, number_of(page), len(drills))
            drills.append(Drill((page,), self.donor_for(page, chance), own_seed))
        return drills


def with_text(example: Example) -> tuple[Stored, ...]:
    return tuple(each for each in example.documents if each.has_text)


def number_of(document: Stored) -> int:
    return int(document.key[:12], 16) + document.place
