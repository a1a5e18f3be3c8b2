"""Signs that a page went through a camera or a scanner. An electronic licence has neither."""

import math

import cv2
import numpy as np

from kanhe.documents.same_photo.grids import Grid, averaged, blurred
from kanhe.documents.same_photo.layers import Layers

_STRIPS = 12
_DEGREES = np.array(sorted(np.linspace(-1, 1, 101), key=abs))


def uneven_light(layers: Layers) -> float:
    """By what share the paper's brightness typically changes over a tenth of the page.

    A change counts only if the next step continues it. Light does that; the edge of a printed
    panel, or of a page in a screenshot, does not.
    """
    paper = blurred(layers.paper, 2)
    height, width = paper.shape
    step = min(10, height // 6, width // 6)
    rows = np.arange(height // 6, height - height // 6)[:, None]
    columns = np.arange(width // 6, width - width // 6)
    middle, slopes = paper[rows, columns], []
    for down, right in ((step, 0), (0, step)):
        before = middle - paper[rows - down, columns - right]
        after = paper[rows + down, columns + right] - middle
        slopes.append(np.minimum(abs(before), abs(after)) * (before * after > 0))
    return float(np.median(np.hypot(*slopes)))


def skew(layers: Layers) -> float:
    """By how many degrees the most slanted side of the border is turned, up to 1."""
    ink, turned = layers.fine_ink, np.ascontiguousarray(layers.fine_ink.T)
    height, width = ink.shape
    sides = ink[: height // 5], ink[-height // 6 :], turned[: width // 7], turned[-width // 7 :]
    return max(map(_slant, sides))


def _slant(side: Grid) -> float:
    """Text can seem slanted by chance, so both halves of the side must agree with the whole."""
    profiles = np.diff(averaged(side, _STRIPS, len(side)), axis=0)
    # An edge counts only as much as the edges near it that run along most of the side.
    nearby = np.asarray(cv2.dilate(abs(profiles), np.ones((5, 1), np.uint8)))
    limit = np.sort(nearby, axis=1)[:, [_STRIPS // 3]]
    profiles = profiles.clip(-limit, limit)
    halves = np.split(profiles, 2, axis=1)
    angles = [_sharpest_angle(each, side.shape[1] / _STRIPS) for each in (profiles, *halves)]
    return max(min(angles), -max(angles), 0.0)


def _sharpest_angle(profiles: Grid, spacing: float) -> float:
    """The angle at which the columns, shifted to follow it, add up to the sharpest profile.

    The shifts are fractions of a pixel, so they are made in the frequency domain.
    """
    length = 2 * len(profiles)
    spectra = np.fft.rfft(profiles, length, axis=0)[: length // 3]
    shifts = np.radians(_DEGREES)[:, None] * spacing
    turn = np.exp(math.tau * 1j * shifts * np.arange(len(spectra)) / length)
    total = np.zeros_like(turn)
    for spectrum in spectra.T:
        total = total * turn + spectrum
    return float(_DEGREES[(abs(total) ** 2).sum(axis=1).argmax()])
