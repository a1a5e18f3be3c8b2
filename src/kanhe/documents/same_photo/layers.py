"""Reducing a page to small grids that separate its paper, its ink and its colours."""

import math
from typing import NamedTuple, Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.geometry import Box, Pixels, grey
from kanhe.documents.same_photo.grids import Grid, averaged, blurred

CELLS = 96
"""Along the side of a square page. Other shapes get the same number of cells in all."""
CELL = 4
"""The side of a cell, in pixels of the reduced page."""
_DARK = 8  # Added before a ratio or a logarithm, so that noise in black areas stays small.


def reduced(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    stretch = min(max(math.sqrt(width / height), 1 / 3), 3)
    width, height = CELL * round(CELLS * stretch), CELL * round(CELLS / stretch)
    # Sampling at twice the size and then averaging costs the same for a page of any size.
    twice = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cast(Pixels, cv2.resize(twice, (width, height), interpolation=cv2.INTER_AREA))


def inside_margins(small: Pixels, width: int, height: int) -> Box:
    """The page without margins of one plain colour, such as an editor adds around a picture.

    `small` is the reduced page, and the box is for the page of this width and height.
    """
    levels = grey(small).astype(np.int16)
    top, bottom, left, right = map(_margin, (levels, levels[::-1], levels.T, levels.T[::-1]))
    top, bottom = (each * height // levels.shape[0] for each in (top, bottom))
    left, right = (each * width // levels.shape[1] for each in (left, right))
    return left, top, width - right, height - bottom


def _margin(rows: NDArray[np.int16]) -> int:
    differing = (np.abs(rows[: len(rows) // 3] - np.median(rows[0])) > 6).mean(axis=1)
    depth = int(np.argmax(differing > 0.2))
    # Blank paper is plain too, but the print after it does not fill whole rows.
    return depth + 1 if depth > 1 and np.median(differing[depth : depth + 50]) > 0.7 else 0


class Layers(NamedTuple):
    """Each has one value for each cell. All are ratios or logarithms, so exposure cancels."""

    brightness: Grid
    background: Grid
    """The brightness with thin dark strokes closed over."""
    paper: Grid
    """The brightness of the pixels that are clear of ink."""
    clear: Grid
    """The share of those pixels."""
    ink: Grid
    """How much darker the cell is than its background, from 0 to 1."""
    red: Grid
    yellow: Grid
    fine_ink: Grid
    """As `ink`, for each pixel of the reduced page."""
    fine_red: Grid
    """As `red`, with two values along each side of a cell."""

    @classmethod
    def of(cls, small: Pixels) -> Self:
        width, height = small.shape[1] // CELL, small.shape[0] // CELL

        def cells(grid: Grid) -> Grid:
            return averaged(grid, width, height)

        levels = grey(small)
        smooth = cv2.blur(levels, (3, 3))
        closed = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
        lit, bright = closed.astype(np.float32) + _DARK, levels.astype(np.float32) + _DARK
        ink = 1 - (smooth.astype(np.float32) + _DARK) / lit
        near_ink = cast(Grid, cv2.dilate(ink, np.ones((3, 3), np.uint8)))
        weights = ((0.09 - near_ink) / 0.05).clip(0, 1)
        clear, total, background = cells(weights), cells(weights * bright), cells(lit)
        # Where a cell has no clear pixel, its neighbours decide, and failing them the background.
        total = blurred(total, 0.7) + 0.05 * blurred(total, 2.5) + 1e-4 * background
        paper = total / (blurred(clear, 0.7) + 0.05 * blurred(clear, 2.5) + 1e-4)
        fine = averaged(small.astype(np.float32), 2 * width, 2 * height) + _DARK
        red, green, blue = np.log(cells(fine)).transpose(2, 0, 1)
        return cls(
            brightness=np.log(cells(bright)),
            background=np.log(background),
            paper=np.log(paper),
            clear=clear,
            ink=cells(blurred(ink, 1.2)),
            red=red - green,
            yellow=green - blue,
            fine_ink=ink,
            fine_red=np.log(fine[..., 0] / fine[..., 1]),
        )
