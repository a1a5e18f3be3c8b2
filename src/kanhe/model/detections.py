"""What the edit detector makes of one document: figures for the fusion, and places to point at."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from kanhe.documents.geometry import Box
from kanhe.features.visual.detector_input import ALONG, GRAIN, Traces
from kanhe.features.visual.inputs import Sight
from kanhe.features.visual.line_strip import COLUMN
from kanhe.features.visual.page_colour import LOOK_FEATURES
from kanhe.features.visual.segments import PICTURES, Role

NOTHING_SEEN = -6.0
SCORES = 8
"""How many of the visual features an edit can change."""
VISUAL_FEATURES = SCORES + LOOK_FEATURES
_GROUPS = ([Role.KEY_FIELD], [Role.FIELD, Role.FIGURES], list(PICTURES))
_MOST_SUSPECTS = 3


class Suspect(NamedTuple):
    logit: float
    box: Box
    picture: bool
    """Whether it is a seal or a portrait, and not text."""


class Inspection(msgspec.Struct, frozen=True):
    visual: np.ndarray
    """The visual modality. Its first figure is the logit of the most suspect column."""
    suspects: list[Suspect]
    """The most suspect first."""
    complete: bool


def visual_features(look: np.ndarray, traces: Traces | None, logits: np.ndarray) -> np.ndarray:
    """The worst column: of all, of the second worst line, of a usual line, and of each group.
    Then how the pictures differ from the text."""
    scores = [NOTHING_SEEN] * (SCORES - 2) + [0, 0]
    if traces:
        peaks = np.sort(_peaks(traces, logits))
        groups = (logits[traces.columns[:, roles].any(1)] for roles in _GROUPS)
        scores = [peaks[-1], peaks[-2:][0], np.median(peaks)]
        scores += [each.max(initial=NOTHING_SEEN) for each in groups]
        scores += _picture_grain(traces)
    return np.concatenate([scores, look], dtype=np.float32)


def inspection_of(sight: Sight, logits: np.ndarray) -> Inspection:
    visual = visual_features(sight.look, sight.traces, logits)
    return Inspection(visual, list(_suspects(sight, logits)), sight.complete)


def _suspects(sight: Sight, logits: np.ndarray) -> Iterator[Suspect]:
    if not (traces := sight.traces):
        return
    for owner in np.argsort(-_peaks(traces, logits))[:_MOST_SUSPECTS]:
        own, (strip, picture) = logits[traces.owners == owner], sight.places[owner]
        if not picture:
            near = np.flatnonzero(own > own.max() - 1.5)
            run = next(
                each
                for each in np.split(near, np.flatnonzero(np.diff(near) > 4) + 1)
                if own.argmax() in each
            )
            strip = strip.part(max(0, run[0] - 1) / len(own), min(1, (run[-1] + 2) / len(own)))
        yield Suspect(float(own.max()), strip.box, picture)


def _picture_grain(traces: Traces) -> list[float]:
    """The grain and the edges inside a seal or a portrait, against those elsewhere. Pictures are
    few, so the detector gets little practice on them."""
    picture = traces.columns[:, list(PICTURES)].sum(1) > 0
    inside = picture & (np.abs(traces.columns[:, ALONG]) < 0.35)
    if picture.all() or not inside.any():
        return [0, 0]
    grain = traces.pixels[::2, :, GRAIN].reshape(-1, len(picture), COLUMN)
    own, usual = (np.sort(grain[:, each], None) for each in (inside, ~picture))
    return [
        float(own[: len(own) // 2].mean() - usual[: len(usual) // 2].mean()) / 3,
        float(own[-len(own) // 20 :].mean() - usual[-len(usual) // 20 :].mean()) / 8,
    ]


def _peaks(traces: Traces, logits: np.ndarray) -> np.ndarray:
    return np.maximum.reduceat(logits, np.flatnonzero(np.diff(traces.owners, prepend=-1)))
