"""Which variants the fusion learns from at each step, and which it is tried on."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kanhe.model.calibration import Truth
from kanhe.training.drills import Stock, number_of, with_text
from kanhe.training.examples import Example
from kanhe.training.settings import Settings
from kanhe.training.variants import Treatment, Variant

_EDITED_COPIES = 2
_FORGERY_RESTS = 8  # Steps. A few known forgeries in every batch would be learned by heart.
_MOST_TRIED = 500


class Draw(NamedTuple):
    variants: tuple[Variant, ...]
    truth: Truth
    example: Example
    weight: float = 1.0


class Batches:
    """Half of each is forged, however rare that label is. Calibration puts the true rate back."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._settings, self._stock = settings, Stock(examples)
        self._genuine, self._forged = ([e for e in examples if e.forged == each] for each in (0, 1))
        self._editable = [each for each in self._genuine if settings.practice and with_text(each)]

    def at(self, step: int) -> list[Draw]:
        size = min(self._settings.batch_size, 2 * (len(self._genuine) + len(self._forged)))
        most = size // (4 if self._editable else 2)
        forged = min(most, math.ceil(len(self._forged) / _FORGERY_RESTS))
        edited = size // 2 - forged if self._editable else 0
        draws = []
        for examples, count, treatments in (
            (self._genuine, size - forged - edited, (Treatment.NONE, Treatment.UPLOADED)),
            (self._forged, forged, (Treatment.NONE, Treatment.UPLOADED)),
            (self._editable, edited, (Treatment.EDITED,) * _EDITED_COPIES),
        ):
            for turn in range(step * count, (step + 1) * count) if examples else ():
                # Each pass takes every example once, in an order of its own.
                epoch, place = divmod(turn, len(examples))
                index = _order(self._settings.seed, epoch, len(examples))[place]
                copy = int(epoch + index) % len(treatments)
                draws.append(self._draw(examples[index], treatments[copy], copy))
        return draws

    def trials(self, *, every_one: bool = False) -> list[Draw]:
        """Each genuine example as it is, uploaded again and edited, and each known forgery."""
        step = 1 if every_one else math.ceil(len(self._genuine) / _MOST_TRIED) or 1
        tried = self._genuine[::step]
        weight = len(self._genuine) / max(1, len(tried))
        return [
            *(self._draw(each, Treatment.NONE) for each in self._forged),
            *(
                self._draw(each, treatment, 1)._replace(weight=weight / 2)
                for each in tried
                for treatment in (Treatment.NONE, Treatment.UPLOADED)
            ),
            *(
                self._draw(each, Treatment.EDITED, copy)._replace(weight=weight / _EDITED_COPIES)
                for each in tried
                if self._settings.practice and with_text(each)
                for copy in range(_EDITED_COPIES)
            ),
        ]

    def _draw(self, example: Example, treatment: Treatment, copy: int = 0) -> Draw:
        edited = treatment == Treatment.EDITED
        truth = Truth.PRACTICE if edited else Truth(example.forged)
        return Draw(tuple(self._variants(example, treatment, copy)), truth, example)

    def _variants(self, example: Example, treatment: Treatment, copy: int) -> Iterator[Variant]:
        """Of a submission's documents, only one is edited."""
        for document in example.documents:
            if treatment != Treatment.EDITED:
                yield Variant(document, treatment)
            elif document is (editable := with_text(example))[copy % len(editable)]:
                chance = np.random.default_rng([number_of(document), copy])
                yield Variant(document, treatment, copy, self._stock.donor_for(document, chance))
            else:
                yield Variant(document, Treatment.UPLOADED)


@functools.lru_cache(8)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.argsort(np.random.PCG64([seed, epoch]).random_raw(count))
