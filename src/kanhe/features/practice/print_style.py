"""Measuring existing print so that an edit can match it: ink, paper and character boundaries."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels, Strip, cut, grey
from kanhe.features.visual.segments import Segment

_UNREAD = "口"


class PrintStyle:
    """The colours, contrast and paper grain of the print in `strip`.

    `cover` says how much ink covers each pixel, from 0 to 1.
    """

    def __init__(self, pixels: Pixels, strip: Strip) -> None:
        self.strip, self.crop = strip, cut(pixels, strip)
        light = grey(self.crop)
        # The darkest 2% of pixels count as ink, and those from the 45th to 85th percentile as
        # paper.
        below = np.bincount(light.ravel(), minlength=256).cumsum()
        dark, half, most = below.searchsorted(np.array([0.02, 0.45, 0.85]) * light.size)
        self.ink, self.paper = (
            np.array(cv2.mean(self.crop, mask.view(np.uint8))[:3], np.float32)
            for mask in (light <= dark, (light >= half) & (light <= most))
        )
        self.contrast = max(float((self.paper - self.ink).mean()), 8.0)
        self.grain = min(1.1 * float(most - half), 0.08 * self.contrast)
        self.cover = np.clip((float(half + most) / 2 - light) / self.contrast, 0, 1).astype("f4")

    @property
    def blank(self) -> bool:
        return min(self.cover.shape) < 3 or self.contrast < 12

    def tight(self) -> Strip:
        """The strip without the paper above and below the ink."""
        top, bottom = inked_rows(self.cover)
        x, y = self.strip.at(0, (top + bottom - len(self.cover)) / 2)
        return self.strip._replace(x=x, y=y, height=max(4, bottom - top))


class CharacterCell(NamedTuple):
    """One character. `start` and `end` are shares of its line's width."""

    start: float
    end: float
    character: str
    place: int
    """Its index in the line's text."""


def cells_of(pixels: Pixels, segment: Segment) -> list[CharacterCell]:
    """The characters of the segment's value, split where there is least ink."""
    line = PrintStyle(pixels, segment.strip)
    if line.blank:
        return []
    top, bottom = inked_rows(line.cover)
    profile, height = np.maximum(line.cover[top:bottom] - 0.15, 0).mean(0), bottom - top
    width, text = len(profile), segment.text
    centres = np.array(segment.positions) * width
    if not text:
        centres = np.arange(0.8 * height, width - 0.5 * height, 1.05 * height)
        text = _UNREAD * len(centres)
    if not text:
        return []
    # First guess the boundaries from the centres. ASCII characters are narrower than Chinese ones.
    halves = np.array([0.3 if each.isascii() else 0.55 for each in text]) * height
    between = centres[:-1] + np.diff(centres) * halves[:-1] / (halves[:-1] + halves[1:])
    rough = np.concatenate([[centres[0] - halves[0]], between, [centres[-1] + halves[-1]]])
    # OCR places characters a little off centre, all in the same direction. So shift all the
    # boundaries together to where there is least ink, and then adjust each one.
    columns, reach = np.arange(width), np.linspace(-0.3, 0.3, 13) * height
    costs = np.interp(rough[:, None] + reach, columns, profile)
    near = rough[:, None] + reach[costs.sum(0).argmin()] + reach
    costs = np.interp(near, columns, profile) + 0.15 * np.abs(reach) / height
    edges = np.clip((near[np.arange(len(near)), costs.argmin(1)] + 0.5) / width, 0, 1).tolist()
    first, last = segment.value
    return [
        CharacterCell(start, end, text[place], place)
        for place, (start, end) in enumerate(itertools.pairwise(edges))
        if first < (start + end) / 2 < last and (end - start) * width > max(2, 0.2 * height)
    ]


def inked_rows(cover: np.ndarray) -> tuple[int, int]:
    """The first row with ink, and one past the last. Ink from neighbouring lines is left out."""
    rows, middle = np.maximum(cover - 0.3, 0).sum(1), len(cover) // 2
    empty = np.flatnonzero(rows <= 0.12 * rows.mean())
    reach = len(cover) // 8
    above, below = empty[empty < middle - reach], empty[empty > middle + reach]
    return (int(above[-1]) + 1 if len(above) else 0), (int(below[0]) if len(below) else len(cover))


def sharpness(cover: np.ndarray) -> float:
    """The energy of the edges relative to that of the ink. Blur lowers it."""
    strokes = np.maximum(cover - 0.1 * cover.max(), 0)
    edges = cv2.norm(np.diff(strokes, axis=0)) ** 2 + cv2.norm(np.diff(strokes, axis=1)) ** 2
    return (edges + 1e-3) / (cv2.norm(strokes) ** 2 + 1e-3)
