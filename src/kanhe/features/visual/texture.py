"""Ink, strokes and paper in each column, compared with its own line and with the page."""

from collections.abc import Sequence

import cv2
import numpy as np

from kanhe.features.visual.line_strip import COLUMN

_MEASURES = 20
TEXTURE_FEATURES = 2 * _MEASURES + 4


def texture_features(
    ink: np.ndarray, channels: Sequence[np.ndarray], owners: np.ndarray
) -> np.ndarray:
    """A row for each column. Edited print tends to differ from the print around it.

    The first two features say how much ink and how much paper the column has, from 0 to 1. Then
    come `_MEASURES` deviations from the page's mean, as many from the line's mean, and two features
    of JPEG ghosts.
    """
    _, _, _, level, red, blue, grain, ghost = channels
    inside, rim = slice(6, -6), np.r_[0:3, -3:0]
    dark = np.clip(ink[inside], 0, 2)
    strokes = np.square(dark)
    blank = (cv2.dilate(ink, np.ones((5, 5), np.uint8)) < 0.22).astype(np.float32)
    across, down = (np.square(cv2.Sobel(dark, -1, *each, ksize=1)) for each in ((1, 0), (0, 1)))
    rows = np.linspace(-1, 1, len(dark), dtype=np.float32)[:, None]
    mass, paper = _summed(strokes), _summed(blank[inside])

    def on_ink(values: np.ndarray) -> np.ndarray:
        return np.asarray(_summed(strokes * values) / (mass + 1e-3))

    def on_paper(values: np.ndarray, part: slice | np.ndarray = inside) -> np.ndarray:
        return np.asarray(_summed(blank[part] * values[part]) / (_summed(blank[part]) + 1e-3))

    # Darkness, sharpness, stroke direction, two tints, grain, JPEG ghosts, and the vertical centre
    # and spread of the ink.
    middle = on_ink(rows)
    of_ink = [
        np.log(on_ink(dark) + 0.05),
        np.log((_summed(across + down) + 0.1) / (mass + 0.1)),
        np.log((_summed(across) + 0.1) / (_summed(down) + 0.1)),
        on_ink(red[inside]) / 64,
        on_ink(blue[inside]) / 64,
        on_ink(grain[inside]) / 64,
        on_ink(ghost[inside]) / 64,
        middle,
        np.log(on_ink(rows * rows) - middle * middle + 0.02),
    ]
    # A camera sharpens, which leaves a light halo around real strokes.
    core = np.square(strokes)
    halo = cv2.dilate((dark > 0.4).view(np.uint8), np.ones((5, 5), np.uint8)) * (dark < 0.2)
    around = _summed(halo) + 1
    light = level[inside] / np.float32(32)
    glow = _summed(halo * light) / around
    # Darkness of stroke centres, share of faint ink, fine detail, and the halo's brightness and
    # variation.
    of_ink += [
        np.log((_summed(core * strokes) + 0.01) / (_summed(core) + 0.01)) / 2,
        np.log((_summed(dark * (dark < 0.4)) + 0.5) / (_summed(dark) + 0.5)),
        np.log(
            (_summed(np.square(cv2.Laplacian(dark, -1))) + 0.1) / (_summed(across + down) + 0.1)
        ),
        glow - on_paper(level) / 32,
        np.log(np.maximum(_summed(halo * light * light) / around - glow * glow, 0) + 0.01) / 2,
    ]
    # The paper behind the text, then its difference from the paper above and below the line.
    of_paper = [on_paper(each) / 64 for each in (level, red, blue, grain)]
    of_paper.append((on_paper(grain) - on_paper(grain, rim)) / 64)
    of_paper.append((on_paper(level) - on_paper(level, rim)) / 64)
    # A measure of ink means little in a column with little ink, and likewise for paper.
    trust = np.column_stack([np.minimum(mass / 15, 1), np.minimum(paper / 80, 1)])
    measures = np.column_stack([*of_ink, *of_paper])
    weights = np.repeat(trust, (len(of_ink), len(of_paper)), 1) ** 2 + 1e-6
    usual = np.average(measures, 0, weights)
    spread = np.average(np.abs(measures - usual), 0, weights) + 0.02
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_line = np.add.reduceat(measures * weights, starts) / np.add.reduceat(weights, starts)
    odd = [weights * np.arcsinh((measures - each) / spread) for each in (usual, by_line[owners])]
    ghost_scores = measures[:, 6] - usual[6], np.full(len(owners), np.log(spread[6]) + 2)
    return np.column_stack([trust, *odd, *ghost_scores])


def _summed(values: np.ndarray) -> np.ndarray:
    """The sum over each column plus half of each neighbour, which is about one character."""
    sums = values.sum(0, np.float32).reshape(-1, COLUMN).sum(1)
    return np.convolve(sums, [0.5, 1, 0.5])[1:-1]
