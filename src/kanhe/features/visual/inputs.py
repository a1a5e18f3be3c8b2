"""All that the model is shown of a document's pixels."""

from typing import NamedTuple

import msgspec
import numpy as np

from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.transcript import Transcript
from kanhe.features.visual.crop import CloseUp
from kanhe.features.visual.detector_input import Traces, traces_of
from kanhe.features.visual.page_colour import look_of
from kanhe.features.visual.segments import PICTURES, segments_of


class Place(NamedTuple):
    """Where on the page a segment of the ribbon is."""

    strip: Strip
    picture: bool


class Sight(msgspec.Struct, frozen=True):
    look: np.ndarray
    traces: Traces | None
    """None if the page has no text."""
    places: list[Place]
    complete: bool = True
    """Whether all its segments fit in the ribbon."""


def sight_of(pixels: Pixels, transcript: Transcript) -> Sight:
    look, seal = look_of(pixels, transcript)
    if not (segments := segments_of(transcript, seal)):
        return Sight(look, None, [])
    traces, ribbon = traces_of(CloseUp.of(pixels, segments))
    places = [
        Place(own.strip if picture else own.strip._replace(width=band.width), picture)
        for own, band in zip((segments[each] for each in ribbon.kept), ribbon.strips, strict=True)
        for picture in [own.role in PICTURES]
    ]
    return Sight(look, traces, places, len(places) == len(segments))
