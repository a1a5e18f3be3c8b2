"""A document as training keeps it: the part with its text, unedited, and quick to load."""

import io

import msgspec
import numpy as np
from PIL import Image

from kanhe.documents.geometry import Pixels
from kanhe.documents.transcript import Transcript
from kanhe.features.practice.camera import decoded
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.page_colour import page_colour_of
from kanhe.features.visual.segments import Segment, segments_of

_QUALITY = 99  # High enough to keep the grain, and the traces of the file's own compression.


class Original(msgspec.Struct, frozen=True):
    page_colour: np.ndarray
    segments: list[Segment]
    jpeg: bytes

    def crop(self) -> Crop:
        return Crop(decoded(self.jpeg), self.segments)


def original_of(pixels: Pixels, transcript: Transcript) -> Original:
    page_colour, seal = page_colour_of(pixels, transcript)
    page, file = Crop.of(pixels, segments_of(transcript, seal)).reduced(), io.BytesIO()
    Image.fromarray(page.pixels).save(file, "JPEG", quality=_QUALITY, subsampling=0)
    return Original(page_colour, page.segments, file.getvalue())
