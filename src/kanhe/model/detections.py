"""The edit detector's results for one document: features for the fusion, and suspect boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from kanhe.documents.geometry import Box
from kanhe.features.fields import FIELD_GROUPS
from kanhe.features.visual.detector_input import ALONG, GRAIN, DetectorInput
from kanhe.features.visual.inputs import VisualInputs
from kanhe.features.visual.line_strip import COLUMN
from kanhe.features.visual.page_colour import PAGE_COLOUR_FEATURES
from kanhe.features.visual.segments import PICTURES, Role

EMPTY_LOGIT = -6.0
"""The logit to use where there is no column to score."""
SCORES = 8 + len(FIELD_GROUPS)
"""How many of the visual features an edit can change."""
VISUAL_FEATURES = SCORES + PAGE_COLOUR_FEATURES
_GROUPS = ([Role.KEY_FIELD], [Role.FIELD, Role.FIGURES], list(PICTURES))
_MOST_SUSPECTS = 3


class Suspect(NamedTuple):
    logit: float
    box: Box
    picture: bool
    """Whether it is a seal or a portrait, and not text."""


class Detections(msgspec.Struct, frozen=True):
    visual: np.ndarray
    """The visual modality. Its first feature is the logit of the most suspect column."""
    suspects: list[Suspect]
    """The most suspect first."""
    complete: bool


def visual_features(
    page_colour: np.ndarray, detector_input: DetectorInput | None, logits: np.ndarray
) -> np.ndarray:
    """The visual modality: `SCORES` scores, then the page's colour.

    The first three are the highest, second highest and median of the segments' peak logits. Then
    come the peak logit in each of `_GROUPS`, the two values of `_picture_grain`, and how suspect
    each of `FIELD_GROUPS` is. That is near 0 for a clean field, as for an absent one.
    """
    scores = [EMPTY_LOGIT] * 6 + [0] * (SCORES - 6)
    if detector_input:
        peaks = np.sort(by_segment := _peaks(detector_input, logits))
        groups = (logits[detector_input.columns[:, roles].any(1)] for roles in _GROUPS)
        scores = [peaks[-1], peaks[-2:][0], np.median(peaks)]
        scores += [each.max(initial=EMPTY_LOGIT) for each in groups]
        scores += _picture_grain(detector_input)
        scores += [
            np.logaddexp(0, by_segment[detector_input.field_groups == each]).max(initial=0)
            for each in range(len(FIELD_GROUPS))
        ]
    return np.concatenate([scores, page_colour], dtype=np.float32)


def detections_of(visual_inputs: VisualInputs, logits: np.ndarray) -> Detections:
    visual = visual_features(visual_inputs.page_colour, visual_inputs.detector_input, logits)
    return Detections(visual, list(_suspects(visual_inputs, logits)), visual_inputs.complete)


def _suspects(visual_inputs: VisualInputs, logits: np.ndarray) -> Iterator[Suspect]:
    """A box in each of the most suspect segments. A picture is boxed whole."""
    if not (detector_input := visual_inputs.detector_input):
        return
    for owner in np.argsort(-_peaks(detector_input, logits))[:_MOST_SUSPECTS]:
        own, (strip, picture) = logits[detector_input.owners == owner], visual_inputs.places[owner]
        if not picture:
            # Box the run of high columns around the peak, across gaps of up to three columns.
            near = np.flatnonzero(own > own.max() - 1.5)
            run = next(
                each
                for each in np.split(near, np.flatnonzero(np.diff(near) > 4) + 1)
                if own.argmax() in each
            )
            strip = strip.part(max(0, run[0] - 1) / len(own), min(1, (run[-1] + 2) / len(own)))
        yield Suspect(float(own.max()), strip.box, picture)


def _picture_grain(detector_input: DetectorInput) -> list[float]:
    """How a seal or a portrait differs from the text: in its grain, and in its sharpest edges.

    These are the means of the lowest half and of the highest 5% of the grain channel. The fusion
    gets them directly, because pictures are few and the detector has few to learn from.
    """
    picture = detector_input.columns[:, list(PICTURES)].sum(1) > 0
    inside = picture & (np.abs(detector_input.columns[:, ALONG]) < 0.35)
    if picture.all() or not inside.any():
        return [0, 0]
    grain = detector_input.pixels[::2, :, GRAIN].reshape(-1, len(picture), COLUMN)
    own, usual = (np.sort(grain[:, each], None) for each in (inside, ~picture))
    return [
        float(own[: len(own) // 2].mean() - usual[: len(usual) // 2].mean()) / 3,
        float(own[-len(own) // 20 :].mean() - usual[-len(usual) // 20 :].mean()) / 8,
    ]


def _peaks(detector_input: DetectorInput, logits: np.ndarray) -> np.ndarray:
    """The highest logit of each segment."""
    return np.maximum.reduceat(logits, np.flatnonzero(np.diff(detector_input.owners, prepend=-1)))
