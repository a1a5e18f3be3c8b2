"""Points on a licence that stay with its print when the picture is cropped or turned."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from kanhe.documents.same_photo.grids import Grid, blurred
from kanhe.documents.same_photo.layers import Layers


class Landmarks(NamedTuple):
    """Each is x + yj, in cells. On a page that lacks one, another blob serves, if it repeats."""

    emblem: complex
    title_left: complex
    title_right: complex
    lower_left: complex
    seal: complex

    @classmethod
    def of(cls, layers: Layers) -> Self:
        # A brown desk is red too, but it is darker than a seal.
        on_paper = (layers.brightness - np.median(layers.brightness) + 1.5).clip(0, 1)
        red = np.maximum(layers.red - np.median(layers.red), 0) * on_paper
        return cls(
            strongest_blob(red, 2.3, (0.2, 0.8), (-0.1, 0.4)),
            strongest_blob(layers.ink, 1.6, (0.1, 0.5), (0.05, 0.45)),
            strongest_blob(layers.ink, 1.6, (0.5, 0.9), (0.05, 0.45)),
            strongest_blob(layers.ink, 2.7, (0, 0.5), (0.5, 1)),
            strongest_blob(red, 3.2, (0, 1.1), (0.5, 1.1)),
        )


def strongest_blob(
    grid: Grid, sigma: float, across: tuple[float, float], down: tuple[float, float]
) -> complex:
    """The highest peak of a difference of Gaussians, within these shares of the page.

    Peaks count less towards the ends of the ranges, so that a crop seldom changes the winner.
    """
    smooth = blurred(grid, sigma)
    response = smooth - blurred(smooth, 1.3 * sigma)
    height, width = response.shape
    peaks = response * (response == cv2.dilate(response, np.ones((5, 5), np.uint8)))
    scores = (peaks * np.outer(_window(height, *down), _window(width, *across)))[1:-1, 1:-1]
    if scores.max() <= 1e-6:
        return complex(width * sum(across) / 2, height * sum(down) / 2)
    y, x = (1 + each for each in divmod(int(scores.argmax()), width - 2))
    return complex(x + _vertex(response[y, x - 1 : x + 2]), y + _vertex(response[y - 1 : y + 2, x]))


def _window(length: int, start: float, end: float) -> Grid:
    share = (np.arange(length, dtype=np.float32) / length - start) / (end - start)
    return np.sqrt(np.maximum(share * (1 - share), 0))


def _vertex(values: Grid) -> float:
    """How far from the middle of three values the parabola through them has its top."""
    before, middle, after = map(float, values)
    return (before - after) / (2 * (before - 2 * middle + after) - 1e-12)
