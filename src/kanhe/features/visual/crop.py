"""The part of a page that holds a document's segments."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from kanhe.documents.geometry import Pixels, Strip, clipped, enclosing, resized
from kanhe.features.visual.segments import Segment, usual_height

_GRID = 16  # JPEG's largest block. Cropping on this grid keeps compression traces aligned.
_TALLEST_PRINT = 48


class Crop(NamedTuple):
    pixels: Pixels
    segments: list[Segment]

    @classmethod
    def of(cls, pixels: Pixels, segments: Sequence[Segment]) -> Self:
        height, width = pixels.shape[:2]
        margin = round(1.5 * usual_height(segments))
        left, top, right, bottom = enclosing([each.strip.box for each in segments] or [(0,) * 4])
        grown = (left - margin, top - margin, right + margin, bottom + margin)
        left, top, right, bottom = clipped(grown, width, height)
        left, top = left // _GRID * _GRID, top // _GRID * _GRID
        shift = np.array([[1.0, 0, -left], [0, 1, -top]])
        return cls(pixels, list(segments)).mapped(pixels[top:bottom, left:right], shift)

    def mapped(self, pixels: Pixels, matrix: np.ndarray) -> Self:
        """The same segments on `pixels`, which an affine `matrix` made from these."""
        moved = [each._replace(strip=transformed(each.strip, matrix)) for each in self.segments]
        return type(self)(pixels, moved)

    def reduced(self) -> Self:
        """Halved until the print is at most `_TALLEST_PRINT` high. More detail would not help."""
        height, width = (side // 2 for side in self.pixels.shape[:2])
        if usual_height(self.segments) <= _TALLEST_PRINT or min(height, width) < _GRID:
            return self
        return self.mapped(resized(self.pixels, width, height), scaling(0.5, 0.5)).reduced()


def scaling(across: float, down: float) -> np.ndarray:
    """The affine matrix by which resizing moves the centres of pixels."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def transformed(strip: Strip, matrix: np.ndarray) -> Strip:
    (a, b, c), (d, e, f) = matrix.tolist()
    x, y, (dx, dy) = strip.x, strip.y, strip._replace(x=0, y=0).at(1)
    along = complex(a * dx + b * dy, d * dx + e * dy)
    height = strip.height * abs(a * e - b * d) / abs(along)
    angle = float(np.angle(along))
    return Strip(a * x + b * y + c, d * x + e * y + f, strip.width * abs(along), height, angle)
