"""Filtering and storing small grids of numbers."""

import zlib
from typing import Self, cast

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.float32]


def blurred(grid: Grid, sigma: float) -> Grid:
    return cast(Grid, cv2.GaussianBlur(grid, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def averaged(grid: Grid, width: int, height: int) -> Grid:
    return cast(Grid, cv2.resize(grid, (width, height), interpolation=cv2.INTER_AREA))


def detail(grid: Grid, sigma: float, weights: Grid | None = None) -> Grid:
    """What varies over a few `sigma`, judged from the cells that have weight.

    This is a difference of Gaussians. It drops both noise and the slow changes of light that many
    pictures have in common.
    """
    if weights is None:
        return blurred(grid, sigma) - blurred(grid, 2 * sigma)
    weights = weights + np.float32(1e-6)
    near, far = (blurred(grid * weights, s) / blurred(weights, s) for s in (sigma, 2 * sigma))
    return near - far


class PackedGrid(msgspec.Struct, frozen=True, array_like=True):
    """A grid, rounded to multiples of `step` and compressed."""

    width: int
    step: float
    data: bytes

    @classmethod
    def of(cls, grid: Grid, step: float) -> Self:
        """Values are limited to the range from 0 to 255 steps."""
        levels = np.rint(grid / step).clip(0, 255).astype(np.uint8)
        # Differences between neighbours compress better. They wrap around, as their sums will.
        changes = np.diff(levels, axis=1, prepend=np.uint8(0))
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        return cls(grid.shape[1], step, packer.compress(changes.tobytes()) + packer.flush())

    def unpacked(self) -> Grid:
        changes = np.frombuffer(zlib.decompress(self.data), np.uint8).reshape(-1, self.width)
        return changes.cumsum(axis=1, dtype=np.uint8).astype(np.float32) * np.float32(self.step)
