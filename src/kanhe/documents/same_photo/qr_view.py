"""A vector that tells QR codes apart, even those too blurred to decode."""

from typing import cast

import cv2
import numpy as np

from kanhe.documents.same_photo.grids import Grid, blurred, detail
from kanhe.documents.same_photo.landmarks import strongest_blob
from kanhe.documents.same_photo.layers import CELL, Layers
from kanhe.documents.same_photo.views import LENGTH

_REACH = 48  # In pixels of the reduced page, where a code is 25 to 70 wide.


def qr_view(layers: Layers) -> Grid | None:
    """The middle of the code's left side, or None if there is no code in the usual place.

    Codes of one bureau hold nearly the same address, and so share most of their pattern. The left
    side holds the error correction, which changes wholly with any character.
    """
    height, width = layers.ink.shape
    place = ((0.68, 1.0), (0.05, 0.5)) if width > height else ((0.0, 0.45), (0.55, 1.0))
    solid = cast(Grid, cv2.erode(layers.ink, np.ones((5, 5), np.uint8)))
    inside = CELL * strongest_blob(solid, 2, *place) + (CELL - 1) / 2 * (1 + 1j)
    around = _patch(blurred(layers.fine_ink, 1.5), inside, 2 * _REACH + 1, 2 * _REACH + 1)
    middle = slice(_REACH - 9, _REACH + 10)
    left, right = _ends(around[middle].mean(axis=0))
    top, bottom = _ends(around[:, middle].mean(axis=1))
    side = bottom - top
    if not (22 < side < 80 and 0.8 < (right - left) / side < 1.25):
        return None
    centre = inside + complex(left + right, top + bottom) / 2
    if not _is_even(_patch(layers.fine_ink, centre, round(0.8 * side), round(0.8 * side))):
        return None
    along, down = np.meshgrid(np.linspace(0.07, 0.3, 20), np.linspace(-0.25, 0.25, 40))
    x, y = inside.real + left + side * along, centre.imag + side * down
    pattern = detail(layers.fine_ink, 1.2)
    seen = cv2.remap(pattern, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    seen = np.asarray(seen, np.float32)
    # What whole columns have in common is the code's edge and its timing pattern.
    return np.pad((seen - seen.mean(axis=0)).ravel(), (0, LENGTH - seen.size))


def _patch(grid: Grid, centre: complex, width: int, height: int) -> Grid:
    return cast(Grid, cv2.getRectSubPix(grid, (width, height), (centre.real, centre.imag)))


def _ends(profile: Grid) -> tuple[float, float]:
    """How far before and after its middle the ink ends, to a fraction of a pixel."""
    limit = 0.4 * float(profile[_REACH - 9 : _REACH + 10].mean())

    def reach(outwards: Grid) -> float:
        if not (end := int(np.argmax(outwards < limit))):
            return 0.0
        return end - float((limit - outwards[end]) / (outwards[end - 1] - outwards[end]))

    return -reach(profile[_REACH::-1]), reach(profile[_REACH:])


def _is_even(ink: Grid) -> bool:
    """A code has ink all over. A character has gaps, and a block of text has rows."""
    in_rows = ink.mean(axis=1).std() > 0.55 * ink.std()
    return bool(ink.mean() > 0.1 and blurred(ink, 3).min() > 0.4 * ink.mean() and not in_rows)
