"""Vectors that describe a page and change little when its text does.

Black text has no colour and vanishes from the background, so the vectors are made of those.
"""

import cv2
import numpy as np

from kanhe.documents.same_photo.grids import Grid, averaged, blurred, detail
from kanhe.documents.same_photo.layers import Layers

_SIDE = 20
LENGTH = 3 * _SIDE**2


def whole_view(layers: Layers) -> Grid:
    """The whole picture. It repeats closely after resizing, but not after cropping."""
    brightness, background, red = (
        averaged(detail(averaged(grid, 2 * _SIDE, 2 * _SIDE), 1), _SIDE, _SIDE)
        for grid in (layers.brightness, layers.background, layers.red)
    )
    # The limit keeps the strong print, which a layout shares, from outweighing faint shading.
    parts = np.tanh(np.stack([brightness / 0.03, background / 0.01, red / 0.03]))
    # The values are printed in the middle, and erasing them leaves traces.
    parts[:, 4:-3, 1:-1] *= np.array([0, 0.15, 0.5], np.float32)[:, None, None]
    return parts.ravel()


def view_between(layers: Layers, start: complex, end: complex) -> Grid:
    """An ellipse whose long axis joins two landmarks, so that it moves and turns with them."""
    axis = np.linspace(-1, 1, 2 * _SIDE, dtype=np.float32)
    along, across = np.meshgrid(axis, axis)
    points = (start + end) / 2 + (end - start) * (0.5 * along + 0.3j * across)
    places = points.real.astype(np.float32), points.imag.astype(np.float32)
    weights = ((1 - np.hypot(along, across)) * 6).clip(0, 1)
    parts = []
    for grid, limit in ((layers.background, 0.01), (layers.red, 0.015), (layers.yellow, 0.02)):
        seen = cv2.remap(blurred(grid, 0.7), *places, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        shading = np.tanh(detail(np.asarray(seen, np.float32), 2, weights) / limit) * weights
        parts.append(averaged(shading, _SIDE, _SIDE))
    return np.stack(parts).ravel()
