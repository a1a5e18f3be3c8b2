"""Typed text for practice edits, as the share of each pixel that ink covers."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from kanhe.documents.loading.typeface import font

EM, ROWS = 64, 88
"""The size of the type, and the height of a line of it, in pixels."""
_SONG_FILE = Path(__file__).parent / "song" / "NotoSerifCJKsc-Light-subset.otf"


class Face(NamedTuple):
    file: Path | None = None
    """None for Noto Sans CJK, which has every `weight`."""
    place: int = 0
    """Its place among the fonts in the file."""
    weight: int = 400


class Typeface(NamedTuple):
    chinese: Face
    latin: Face
    half_width: bool = False
    """Whether letters and digits are half as wide as Chinese characters, as in Song type."""


_SONG, _SANS = Face(_SONG_FILE), [Face(weight=each) for each in (100, 200, 280, 350, 420, 600)]
TYPEFACES = (
    *(Typeface(_SONG, _SONG, half_width) for half_width in (False, True) * 4),
    *(Typeface(each, each) for each in _SANS),
)
"""Those that come with kanhe. Song is repeated, because most documents are printed in it."""


def typed(text: str, rng: Generator, typefaces: Sequence[Typeface] = TYPEFACES) -> np.ndarray:
    """`text` in a random one of `typefaces`, which may be reshaped to imitate others."""
    typeface = typefaces[int(rng.integers(len(typefaces)))]
    gap = np.zeros((ROWS, rng.integers(5)), np.uint8)
    cover: np.ndarray = np.hstack([part for each in text for part in (glyph(each, typeface), gap)])
    if rng.random() < 0.35:  # Bolder, or with thick vertical strokes as in Song and Roman type.
        cover = cv2.dilate(cover, np.ones((rng.integers(1, 3), rng.integers(2, 4)), np.uint8))
    if rng.random() < 0.12:  # Strokes that swell and taper, as from a brush.
        swell = cv2.resize(rng.random((5, 4 * len(text)), np.float32), cover.shape[::-1])
        soft = cv2.GaussianBlur(cover, (0, 0), 1.3).astype(np.float32) / max(1, cover.max())
        return np.asarray(np.clip((soft - 0.1 - 0.3 * swell) * 4 + 0.3, 0, 1), np.float32)
    return cover.astype(np.float32) / max(1, cover.max())


def traced(cover: np.ndarray, rng: Generator) -> np.ndarray:
    """Real print, enlarged and thresholded to clean outlines. This gives real typefaces."""
    zoom = (EM + 16) / len(cover)
    large = cv2.resize(cover, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    large += (large - cv2.GaussianBlur(large, (0, 0), 2)) * rng.uniform(0.3, 1.5)
    peaks = np.maximum(cv2.blur(cv2.dilate(large, np.ones((5, 5), np.uint8)), (5, 5)), 0.55)
    return np.asarray(np.clip((large / peaks - rng.uniform(0.5, 0.72)) * 5 + 0.5, 0, 1))


def glyph(character: str, typeface: Typeface) -> np.ndarray:
    """`ROWS` high, with levels from 0 to 255."""
    if character.isascii():
        return _drawn(character, typeface.latin, typeface.half_width)
    # Most Chinese fonts lack rare characters, which Noto Sans has.
    common = b"\xa1" <= character.encode("gb2312", "ignore") < b"\xd8"
    return _drawn(character, typeface.chinese if common else Face(weight=200), False)


@functools.lru_cache(1 << 15)
def _drawn(character: str, face: Face, half_width: bool) -> np.ndarray:
    opened = _opened(face)
    picture = Image.new("L", (max(1, round(opened.getlength(character))), ROWS))
    ImageDraw.Draw(picture).text((0, EM + 4), character, 255, opened, "ls")
    if half_width and picture.width > 0.4 * EM:
        picture = picture.resize((EM // 2, ROWS))
    return np.asarray(picture)


@functools.cache
def _opened(face: Face) -> ImageFont.FreeTypeFont:
    if face.file is None:
        return font(EM, face.weight)
    return ImageFont.truetype(face.file, EM, face.place, layout_engine=ImageFont.Layout.BASIC)
