"""Laying one page's grids on another's."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.same_photo.grids import Grid, blurred

Affine = NDArray[np.float64]
"""A 3 x 3 matrix from the cells of the new page to those of the earlier page."""


def through(
    new: tuple[tuple[float, float], ...], earlier: tuple[tuple[float, float], ...]
) -> Affine:
    """The shift, turn and scaling that takes two points to two others."""
    start, end, to_start, to_end = (complex(*point) for point in (*new, *earlier))
    turn = (to_end - to_start) / (end - start)
    shift = to_start - turn * start
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )


def rescaling(source: tuple[int, ...], target: tuple[int, ...]) -> Affine:
    """The map between two grids of these shapes that cover the same area."""
    down, across = np.divide(target, source)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def warped(earlier: Grid, affine: Affine, shape: tuple[int, ...]) -> Grid:
    """The earlier grid in the new page's cells, with zeros where it has none."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Grid, cv2.warpAffine(earlier, affine[:2], shape[::-1], flags=flags))


def refined(new: Grid, earlier: Grid, affine: Affine) -> Affine:
    """Improves a guess that is right to a cell or two.

    This is the inverse compositional form of Lucas-Kanade (Baker and Matthews 2004), first on
    blurred grids for reach. Cells that disagree get little weight, so edits do not pull the result.
    """
    for sigma, steps in ((1.6, 4), (0.7, 4)):
        fixed, moving = blurred(new, sigma), blurred(earlier, sigma)
        down, across = np.gradient(fixed, axis=0), np.gradient(fixed, axis=1)
        rows, columns = np.nonzero(np.hypot(down, across) > 0.004)
        places = np.stack([columns, rows, np.ones_like(rows)])
        slopes = np.concatenate([across[rows, columns] * places, down[rows, columns] * places])
        for _ in range(steps):
            errors = (warped(moving, affine, new.shape) - fixed)[rows, columns]
            shared = warped(np.ones_like(earlier), affine, new.shape)[rows, columns] > 0.99
            weighted = slopes * (shared / (1 + (errors / 0.02) ** 2))
            step = np.linalg.solve(weighted @ slopes.T + 1e-3 * np.eye(6), weighted @ errors)
            affine = affine @ (np.eye(3) - np.vstack([step.reshape(2, 3), np.zeros(3)]))
    return affine
