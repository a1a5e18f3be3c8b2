"""Training batches and validation examples for the fusion."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kanhe.model.calibration import Truth
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import Example
from kanhe.training.data.detector_batches import DocumentPool, number_of, with_text
from kanhe.training.data.variants import Treatment, Variant

_EDITED_COPIES = 2
_ENOUGH_EDITS, _MOST_COPIES = 120, 4
# A known forgery is used about once in this many steps at most, so that it is not memorised.
_STEPS_PER_FORGERY_PASS = 4
_MOST_VALIDATED = 500


class FusionExample(NamedTuple):
    variants: tuple[Variant, ...]
    truth: Truth
    example: Example
    weight: float = 1.0


class FusionBatches:
    """Half of each batch is forged, however rare that is. Calibration restores the true rate."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._settings, self._pool = settings, DocumentPool(examples)
        self._genuine, self._forged = ([e for e in examples if e.forged == each] for each in (0, 1))
        self._editable = [each for each in self._genuine if settings.practice and with_text(each)]
        # Limit the edited copies: each costs a pass through the detector, and a few are enough.
        enough = _ENOUGH_EDITS // (3 if settings.synthetic else 1)
        self._editable = self._editable[:: math.ceil(len(self._editable) / enough) or 1]
        self._copies = min(_MOST_COPIES, math.ceil(enough / max(1, len(self._editable))))

    def at(self, step: int) -> list[FusionExample]:
        size = min(self._settings.batch_size, 2 * (len(self._genuine) + len(self._forged)))
        most = size * 3 // 8 if self._editable else size // 2
        forged = min(most, math.ceil(len(self._forged) / _STEPS_PER_FORGERY_PASS))
        edited = size // 2 - forged if self._editable else 0
        rng = np.random.default_rng([self._settings.seed, step])
        # Known forgeries are balanced by unchanged genuine documents, and practice edits by
        # unedited copies. Those pairs borrow another document's other features, so that the fusion
        # cannot memorise which documents were edited.
        as_they_are = [
            self._draw(each, Treatment.NONE)
            for examples, count in (
                (self._genuine, size - forged - 2 * edited),
                (self._forged, forged),
            )
            for each, _ in self._cycle(examples, count, step)
        ]
        return as_they_are + [
            self._with_other_context(self._draw(each, treatment, copy % self._copies), rng)
            for each, copy in self._cycle(self._editable, edited, step)
            for treatment in (Treatment.UPLOADED, Treatment.EDITED)
        ]

    def for_validation(self, *, every_one: bool = False) -> list[FusionExample]:
        """Each genuine example as it is, uploaded again and edited, and each known forgery."""
        step = 1 if every_one else math.ceil(len(self._genuine) / _MOST_VALIDATED) or 1
        predicted = self._genuine[::step]
        weight = len(self._genuine) / max(1, len(predicted))
        return [
            *(self._draw(each, Treatment.NONE) for each in self._forged),
            *(
                self._draw(each, treatment, 1)._replace(weight=weight / 2)
                for each in predicted
                for treatment in (Treatment.NONE, Treatment.UPLOADED)
            ),
            *(
                self._draw(each, Treatment.EDITED, copy)._replace(weight=weight / _EDITED_COPIES)
                for each in predicted
                if self._settings.practice and with_text(each)
                for copy in range(_EDITED_COPIES)
            ),
        ]

    def _cycle(
        self, examples: list[Example], count: int, step: int
    ) -> Iterator[tuple[Example, int]]:
        """The `count` examples for `step`, each with its epoch. Every epoch is shuffled anew."""
        for turn in range(step * count, (step + 1) * count) if examples else ():
            epoch, place = divmod(turn, len(examples))
            yield examples[_order(self._settings.seed, epoch, len(examples))[place]], epoch

    def _with_other_context(self, draw: FusionExample, rng: Generator) -> FusionExample:
        variants = (
            each._replace(varied=True, context_donor=self._pool.donor_for(each.document, rng))
            for each in draw.variants
        )
        return draw._replace(variants=tuple(variants))

    def _draw(self, example: Example, treatment: Treatment, copy: int = 0) -> FusionExample:
        edited = treatment == Treatment.EDITED
        truth = Truth.PRACTICE if edited else Truth(example.forged)
        return FusionExample(tuple(self._variants(example, treatment, copy)), truth, example)

    def _variants(self, example: Example, treatment: Treatment, copy: int) -> Iterator[Variant]:
        """Of a submission's documents, only one is edited."""
        for document in example.documents:
            if treatment != Treatment.EDITED:
                yield Variant(document, treatment, copy)
            elif document is (editable := with_text(example))[copy % len(editable)]:
                rng = np.random.default_rng([number_of(document), copy])
                yield Variant(document, treatment, copy, self._pool.donor_for(document, rng))
            else:
                yield Variant(document, Treatment.UPLOADED)


@functools.lru_cache(8)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.argsort(np.random.PCG64([seed, epoch]).random_raw(count))
