"""A simulated printer, and its ink and paper."""

import functools

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.features.practice import camera
from kanhe.features.practice.retouching import softened

_TILE = 768


def printed(layer: np.ndarray, em: float, rng: Generator) -> np.ndarray:
    """Ink spreads or shrinks, and has ragged edges. A dot-matrix printer leaves rows of dots."""
    layer = softened(layer, em * rng.uniform(0.008, 0.02))
    # The toner is denser in some places than in others.
    patches = rng.normal(200, rng.choice([2, 6, 14]), rng.integers(3, 30, 2)).clip(0, 255)
    density = cv2.resize(patches.astype(np.uint8), layer.shape[::-1])
    grain = camera.noisy(density, np.exp(rng.uniform(1.5, 3.8)), rng)
    if rng.random() < 0.12:
        rows = np.sin(np.arange(len(layer)) * 2 * np.pi / max(2.5, em / rng.uniform(10, 24)))
        gaps = (30 + 30 * rows).astype(np.uint8)[:, None]
        grain = cv2.subtract(grain, gaps.repeat(layer.shape[1], 1))
    gain, middle = rng.uniform(1, 2.2), rng.uniform(0.27, 0.52)
    levels = np.arange(256) / 200
    curve = np.clip((levels - middle) * gain + 0.5, 0, 1) * np.minimum(1, levels / 0.15)
    return cv2.LUT(cv2.multiply(layer, grain, scale=1 / 255), (255 * curve).astype(np.uint8))


def inks(rng: Generator) -> list[np.ndarray]:
    """The share of red, green and blue that the labels, the values and the stamp reflect."""
    labels, values = (rng.uniform(0.02, 0.3) + rng.normal(0, 0.015, 3) for _ in range(2))
    if rng.random() < 0.12:
        labels = rng.uniform(0.1, 0.75, 3)
    red = np.array([0.9, 0.2, 0.22]) + rng.normal(0, 0.07, 3)
    return [labels, values, red if rng.random() < 0.7 else rng.uniform(0.1, 0.8, 3)]


def inked(pixels: np.ndarray, cover: np.ndarray, ink: np.ndarray) -> np.ndarray:
    left = 255 - np.arange(256)[:, None] * (1 - np.clip(ink, 0, 1))
    shade = cv2.merge([cv2.LUT(cover, each.astype(np.uint8)) for each in left.T])
    return cv2.multiply(pixels, shade, scale=1 / 255)


def paper(size: tuple[int, int], em: float, rng: Generator, *, fibres: bool) -> np.ndarray:
    """Tinted, and often with a pattern of fine lines."""
    tint = rng.uniform(228, 250) + rng.normal(0, rng.choice([2, 5]), 3)
    pattern = np.zeros(size[::-1], np.uint8)
    if rng.random() < 0.65:
        matrix = cv2.getRotationMatrix2D((0, 0), rng.choice([0, 45, rng.uniform(0, 180)]), 1.0)
        matrix *= em / 20 * np.exp(rng.uniform(-0.7, 0.9))
        tile = _pattern(int(rng.integers(24)))
        pattern = cv2.warpAffine(tile, matrix, size, borderMode=cv2.BORDER_REFLECT)
    if fibres:
        pattern = camera.noisy(cv2.add(pattern, 20), rng.uniform(2, 25), rng)
    depth = np.exp(rng.uniform(-3.6, -1.5) + rng.normal(0, 0.3, 3))
    levels = np.clip(tint * (1 - np.arange(256)[:, None] / 255 * depth), 0, 255)
    return cv2.merge([cv2.LUT(pattern, each.astype(np.uint8)) for each in levels.T])


@functools.cache
def _pattern(number: int) -> np.ndarray:
    """Wavy lines, which may cross, and whose strength varies in patches."""
    rng = np.random.default_rng(number)
    y, x = np.indices((_TILE, _TILE), np.float32)
    lines = [
        np.sin(y * rng.uniform(0.5, 1.8) + rng.uniform(0, 9) * np.sin(x / rng.uniform(4, 40)))
        * np.cos(x * rng.choice([0, 0, rng.uniform(0.4, 1.6)]))
        for _ in range(rng.integers(1, 3))
    ]
    coarse = rng.random((rng.integers(3, 60),) * 2, np.float32)
    patches = cv2.resize(coarse, (_TILE, _TILE), interpolation=cv2.INTER_CUBIC)
    strength = np.clip((patches - 0.5) * rng.choice([0.3, 1, 8]) + 0.7, 0.2, 1)
    return np.asarray(110 * (1 + np.max(lines, 0)) * strength, np.uint8)
