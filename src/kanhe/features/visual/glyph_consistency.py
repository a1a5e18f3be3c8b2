"""How well each character matches the other occurrences of it on the page.

One printer made them all, so a 2 should look like the other 2s. One in another typeface does not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kanhe.features.visual.line_strip import COLUMN, HEIGHT, LineStrip, sampled
from kanhe.features.visual.segments import Role, Segment

GLYPH_CONSISTENCY_FEATURES = 11
TALL, WIDE = 24, 10
WINDOW = (np.arange(WIDE) - (WIDE - 1) / 2) + 1j * (np.arange(TALL) - (TALL - 1) / 2)[:, None]
SHIFTS = np.array([0, -1.2, 1.2])
"""Horizontal offsets to try, because a different neighbour moves a character's centre of mass."""


class GlyphSimilarities(NamedTuple):
    """Between all pairs of characters in a line strip. A wide character may count as two."""

    columns: np.ndarray
    places: np.ndarray
    """On the page, as x + iy."""
    by_shift: np.ndarray
    best: np.ndarray
    """Correlations at the best of `SHIFTS`. They are 0 for pairs at the same place on the page."""


def glyph_similarities(ink: np.ndarray, line_strip: LineStrip) -> GlyphSimilarities:
    """The normalised correlation of a small patch around each character with every other.

    `ink` is the line strip's darkness, with 1 for the page's usual ink.
    """
    anchors = _anchors(ink)
    columns = (anchors.real // COLUMN).astype(int)
    steps = line_strip.steps[columns]
    within = anchors - (columns * COLUMN + (COLUMN - 1) / 2 + 1j * (HEIGHT - 1) / 2)
    places = line_strip.centres[columns] + within * steps
    if not len(anchors):
        return GlyphSimilarities(columns, places, np.empty((len(SHIFTS), 0, 0)), np.empty((0, 0)))
    soft = cv2.GaussianBlur(ink, (3, 3), 0.8)
    patches = [
        _unit(sampled(soft, anchors[:, None] + WINDOW[::2].ravel() + each)) for each in SHIFTS
    ]
    by_shift = np.stack([patches[0] @ each.T for each in patches])
    # Segments can overlap, and a character must not match itself in another segment.
    spots = places.astype(np.complex64)
    apart = np.abs(spots[:, None] - spots) > 7 * np.abs(steps)
    return GlyphSimilarities(columns, places, by_shift, by_shift.max(0) * apart)


def glyph_consistency_features(
    found: GlyphSimilarities, segments: Sequence[Segment], owners: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """A row for each column. `shares` says how far along its segment each column is."""
    features = np.zeros((len(owners), GLYPH_CONSISTENCY_FEATURES), np.float32)
    lines, along = owners[found.columns], shares[found.columns]
    # The code point that OCR read nearest to each character, or 0 if there is none.
    codes = np.zeros(len(lines), np.int32)
    for number, segment in enumerate(segments):
        if segment.positions:
            nearest = np.abs(along[lines == number, None] - segment.positions).argmin(1)
            codes[lines == number] = np.array(list(map(ord, segment.text)))[nearest]
    same_line, same = lines[:, None] == lines, (codes[:, None] == codes) & (codes > 0)
    same &= np.abs(found.columns[:, None] - found.columns) > 1 + (codes > 127)
    is_value = np.array([each.role < Role.WORDS for each in segments])[lines]
    others = is_value & ~same_line
    rows = [np.ones(len(lines)), (codes > 0) & (codes < 128), codes > 127]
    # How much each character differs from its best match among: values on other lines, its own
    # line, and each of those where OCR read the same character. Each difference is given as it is,
    # and relative to the median over the page's values.
    for pairs in (others, same_line, same & others, same & same_line):
        known = pairs.any(1)
        unlike = np.log(1.02 - (found.best * pairs).max(1, initial=0))
        usual = np.median(unlike[known & is_value]) if (known & is_value).any() else 0
        rows += [known * (unlike + 1.5), known * (unlike - usual)]
    features[found.columns] = np.column_stack(rows)
    return features


def _anchors(ink: np.ndarray) -> np.ndarray:
    """Each character's centre of mass, as x + iy. A copy has it at the same point of its shape."""
    rows = np.arange(HEIGHT, dtype=np.float32)
    weights = np.clip(17 - np.abs(rows - (HEIGHT - 1) / 2), 0, 3) / 3
    sums = np.stack([weights, weights * rows]) @ np.clip(ink - 0.15, 0, 1)
    mass, moment = cv2.GaussianBlur(sums, (21, 1), 3.2)
    peaks = 1 + np.flatnonzero((mass[1:-1] > mass[:-2]) & (mass[1:-1] >= mass[2:]))
    peaks = peaks[mass[peaks] > 0.8]
    # A parabola through each peak of the ink and its neighbours gives x to a fraction of a pixel.
    before, at, after = mass[peaks - 1], mass[peaks], mass[peaks + 1]
    between = (before - after) / (2 * (before - 2 * at + after) - 1e-6)
    return np.asarray(peaks + np.clip(between, -0.5, 0.5) + 1j * moment[peaks] / at)


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows.mean(1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-3))
