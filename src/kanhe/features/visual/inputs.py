"""Everything that the model receives from a document's pixels."""

from typing import NamedTuple

import msgspec
import numpy as np

from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.transcript import Transcript
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.detector_input import DetectorInput, detector_input_of
from kanhe.features.visual.page_colour import page_colour_of
from kanhe.features.visual.segments import PICTURES, segments_of


class StripPlace(NamedTuple):
    """Where on the page a segment of the line strip is."""

    strip: Strip
    picture: bool


class VisualInputs(msgspec.Struct, frozen=True):
    page_colour: np.ndarray
    detector_input: DetectorInput | None
    """None if the page has no text."""
    places: list[StripPlace]
    complete: bool = True
    """Whether all the page's segments fit in the line strip."""


def visual_inputs_of(pixels: Pixels, transcript: Transcript) -> VisualInputs:
    page_colour, seal = page_colour_of(pixels, transcript)
    if not (segments := segments_of(transcript, seal)):
        return VisualInputs(page_colour, None, [])
    detector_input, line_strip = detector_input_of(Crop.of(pixels, segments))
    places = [
        StripPlace(own.strip if picture else own.strip._replace(width=band.width), picture)
        for own, band in zip(
            (segments[each] for each in line_strip.kept), line_strip.strips, strict=True
        )
        for picture in [own.role in PICTURES]
    ]
    return VisualInputs(page_colour, detector_input, places, len(places) == len(segments))
