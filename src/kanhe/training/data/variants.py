"""The fusion's training inputs: documents as they are, uploaded again, or with a practice edit."""

import datetime
import enum
import functools
from typing import NamedTuple

import numpy as np

from kanhe.documents.checks.submission import Checks
from kanhe.documents.submission import Declared
from kanhe.documents.transcript import Transcript
from kanhe.features.arrays import pack, unpack
from kanhe.features.pipeline.cache import content_key, feature_cache
from kanhe.features.practice.samples import make_sample
from kanhe.features.practice.transcript_edits import changed
from kanhe.features.structured import structured_features
from kanhe.features.text import text_features
from kanhe.features.visual.detector_input import MOST_COLUMNS, detector_input_of
from kanhe.model.detections import SCORES, visual_features
from kanhe.model.detector import EditDetector
from kanhe.model.devices import use_one_core
from kanhe.model.inputs import Features
from kanhe.training.data.dataset import CachedDocument
from kanhe.training.data.detector_batches import number_of


class Treatment(enum.IntEnum):
    NONE = 0
    UPLOADED = 1
    EDITED = 2


class Variant(NamedTuple):
    document: CachedDocument
    treatment: Treatment = Treatment.NONE
    copy: int = 0
    """Which of several that had the same treatment."""
    donor: CachedDocument | None = None
    varied: bool = False
    """Whether it is first augmented with `recaptured`, so that it is new to the detector."""
    context_donor: CachedDocument | None = None
    """Another document, which supplies all the features that the edit did not change."""


class Variants:
    """Computes each variant's features once, as the detector is frozen while the fusion trains.

    Only the features are cached, never the edited page.
    """

    def __init__(self, detector: EditDetector, digest: str) -> None:
        self._detector = detector
        self._cache = feature_cache(f"variants-{digest}")

    def features(self, variant: Variant) -> Features:
        visual, text, structured = self._own_features(variant)
        if not (context_donor := variant.context_donor):
            return visual, text, structured
        return (
            np.concatenate([visual[:SCORES], context_donor.page_colour]),
            np.where(text == variant.document.text, context_donor.text, text),
            np.where(
                structured == variant.document.structured, context_donor.structured, structured
            ),
        )

    def _own_features(self, variant: Variant) -> Features:
        document, treatment, copy, donor, varied, _ = variant
        facts = (
            document.place,
            treatment,
            copy,
            varied,
            donor and (donor.key, donor.place, document.as_of),
        )
        part = content_key(pack(facts))[:16]
        if (packed := self._cache.get(document.key, part)) is None:
            self._cache.put(
                document.key, packed := pack(self._compute(variant)), part, required=True
            )
        visual, text, raised = _unpacked(packed)
        return visual, text, np.maximum(document.structured, raised)

    def _compute(self, variant: Variant) -> Features:
        """The visual and text features, and those structured features that the edit raised."""
        use_one_core()
        document, treatment, copy, donor, varied, _ = variant
        original, transcript = document.original(), document.transcript()
        detector_input, raised = None, np.zeros_like(document.structured)
        if document.has_text and treatment == Treatment.NONE:
            detector_input = detector_input_of(original.crop())[0]
        elif document.has_text:
            rng = np.random.default_rng([number_of(document), treatment, copy, varied])
            page, edits = original.crop(), int(treatment == Treatment.EDITED)
            other = donor.original().crop() if donor else page
            made = make_sample(page, other, rng, edits=edits, columns=MOST_COLUMNS, vary=varied)
            detector_input = made.detector_input
            if made.changes:
                before = _checked(transcript, document.as_of)
                transcript = changed(transcript, made.changes, rng)
                raised = (after := _checked(transcript, document.as_of)) * (after > before)
        visual = visual_features(
            original.page_colour, detector_input, self._detector.logits(detector_input)
        )
        return visual, text_features(transcript), raised


def _checked(transcript: Transcript, as_of: datetime.date) -> np.ndarray:
    """The structured features of the document by itself."""
    documents = [transcript.document]
    checks = Checks(documents, Declared(), as_of)
    return np.asarray(structured_features(documents, [transcript.origin], checks)[0])


@functools.lru_cache(4096)
def _unpacked(packed: bytes) -> Features:
    return unpack(packed, tuple[np.ndarray, np.ndarray, np.ndarray])
