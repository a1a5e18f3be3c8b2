"""Random variations of kanhe's one font, which imitate other typefaces."""

import functools

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from kanhe.documents.loading.typeface import font

_SIZE = 64
_WEIGHTS = (100, 200, 280, 350, 420, 600)


def typed(text: str, rng: Generator) -> np.ndarray:
    """`text` in a random style, as the ink cover of each pixel, from 0 to 1."""
    weight, gap = int(rng.choice(_WEIGHTS)), np.zeros((_SIZE + 24, rng.integers(5)), np.uint8)
    cover: np.ndarray = np.hstack([part for each in text for part in (_glyph(each, weight), gap)])
    if rng.random() < 0.6:  # Thick vertical and thin horizontal strokes, as in Song and Roman type.
        bars = max(1, round(weight / 130 * rng.uniform(0.4, 1.1)))
        cover = cv2.erode(cover, np.ones((bars, 1), np.uint8))
        cover = cv2.dilate(cover, np.ones((1, 1 + (weight < 300) * rng.integers(4)), np.uint8))
    if rng.random() < 0.4:  # Strokes that swell and taper, as from a brush.
        swell = cv2.resize(rng.random((5, 4 * len(text)), np.float32), cover.shape[::-1])
        soft = cv2.GaussianBlur(cover, (0, 0), 1.3).astype(np.float32) / max(1, cover.max())
        return np.asarray(np.clip((soft - 0.15 - 0.4 * swell) * 4 + 0.3, 0, 1), np.float32)
    return cover.astype(np.float32) / max(1, cover.max())


def traced(cover: np.ndarray, rng: Generator) -> np.ndarray:
    """Real print, enlarged and thresholded to clean outlines. This gives real typefaces."""
    zoom = (_SIZE + 16) / len(cover)
    large = cv2.resize(cover, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    large += (large - cv2.GaussianBlur(large, (0, 0), 2)) * rng.uniform(0.3, 1.5)
    peaks = np.maximum(cv2.blur(cv2.dilate(large, np.ones((5, 5), np.uint8)), (5, 5)), 0.55)
    return np.asarray(np.clip((large / peaks - rng.uniform(0.5, 0.72)) * 5 + 0.5, 0, 1))


@functools.lru_cache(4096)
def _glyph(character: str, weight: int) -> np.ndarray:
    face = font(_SIZE, weight)
    picture = Image.new("L", (max(1, round(face.getlength(character))), _SIZE + 24))
    ImageDraw.Draw(picture).text((0, _SIZE + 4), character, 255, face, "ls")
    return np.asarray(picture)
