"""The line strip: a document's segments, straightened, scaled alike and joined end to end."""

import copy
import math
from collections.abc import Sequence

import cv2
import numpy as np

from kanhe.documents.geometry import Strip
from kanhe.features.visual.segments import PICTURES, Role, Segment, usual_height

HEIGHT = 40
COLUMN = 8
"""The model scores the line strip in columns of this many pixels."""
_PRINT_HEIGHT = 34
_MARGIN = 14  # Traces of erasing extend past the text.


class LineStrip:
    """Maps each pixel of the line strip to a position on the page.

    Positions are complex numbers, x + iy. Segments that do not fit in `most_columns` are left out.
    """

    def __init__(self, segments: Sequence[Segment], most_columns: int) -> None:
        self.usual_height = usual_height(segments)
        self.kept: list[int] = []
        self.strips: list[Strip] = []
        counts: list[int] = []
        for index, segment in enumerate(segments):
            strip = self._band(segment)
            # All segments share one scale, so that their strokes, blur and grain can be compared.
            # Only large print is scaled down further.
            step = max(self.usual_height, strip.height / 1.25) / _PRINT_HEIGHT
            count = min(most_columns, math.ceil((strip.width / step + 2 * _MARGIN) / COLUMN))
            if sum(counts) + count <= most_columns:
                self.kept.append(index)
                self.strips.append(
                    strip._replace(width=count * COLUMN * step, height=HEIGHT * step)
                )
                counts.append(count)
        self.owners = np.repeat(np.arange(len(counts)), counts)
        """For each column, the index of its segment in `kept`."""
        centres = np.cumsum(counts) - np.array(counts) / 2
        self.offsets = np.arange(len(self.owners)) + 0.5 - centres[self.owners]
        """For each column, how many columns it is from the middle of its segment."""
        x, y, _, height, angle = np.array(self.strips, np.float32)[self.owners].T
        self.steps = height / HEIGHT * np.exp(1j * angle)
        """For each column, the move on the page that equals one pixel to the right in the strip."""
        self.centres = x + 1j * y + self.offsets * COLUMN * self.steps
        steps = np.repeat(self.steps, COLUMN).astype(np.complex64)
        middle = (self.centres[:, None] + self.steps[:, None] * _centred(COLUMN)).ravel()
        self.places = middle.astype(np.complex64) + 1j * _centred(HEIGHT)[:, None] * steps

    def sample(self, picture: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
        return sampled(picture, self.places, method)

    def scaled(self, divisor: int) -> "LineStrip":
        """The same mapping for a page that is `divisor` times smaller. `strips` is not scaled."""
        other, corner = copy.copy(self), (1 + 1j) * (divisor - 1) / 2
        other.usual_height, other.steps = self.usual_height / divisor, self.steps / divisor
        other.centres, other.places = (
            (each - corner) / divisor for each in (self.centres, self.places)
        )
        return other

    def _band(self, segment: Segment) -> Strip:
        """The area to sample. For a picture, a band across both side edges, below any face."""
        strip = segment.strip
        if segment.role not in PICTURES:
            return strip
        x, y = strip.at(0, 0.33 * strip.height if segment.role == Role.PORTRAIT else 0)
        return Strip(x, y, 1.3 * strip.width, self.usual_height, strip.angle)


def sampled(picture: np.ndarray, places: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`picture` at `places`, a table of x + iy."""
    x, y = (np.ascontiguousarray(each, np.float32) for each in (places.real, places.imag))
    return cv2.remap(picture, x, y, method, borderMode=cv2.BORDER_REPLICATE)


def _centred(count: int) -> np.ndarray:
    return np.arange(count, dtype=np.float32) - np.float32((count - 1) / 2)
