"""What a camera, a scanner or an app does to every pixel of a picture."""

import functools
import io
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from kanhe.documents.geometry import Pixels, grey
from kanhe.features.practice.retouching import softened

_NOISE_SIDE = 1024


def shaded(pixels: Pixels, rng: Generator) -> np.ndarray:
    shade = rng.integers(190, 256, (rng.integers(2, 7), rng.integers(2, 5), 1))
    shadows = cv2.resize(shade.repeat(3, 2).astype(np.uint8), pixels.shape[1::-1])
    return cv2.multiply(pixels, shadows, scale=1 / 255)


def sharpened(pixels: np.ndarray, amount: float, radius: float) -> np.ndarray:
    """Unsharp masking. An `amount` of -1 blurs instead."""
    return cv2.addWeighted(pixels, 1 + amount, softened(pixels, radius), -amount, 0)


def colour_adjusted(pixels: Pixels, rng: Generator) -> np.ndarray:
    """With a random white point, black point and gamma, and sometimes without colour."""
    if rng.random() < 0.07:
        pixels = cast(Pixels, cv2.cvtColor(grey(pixels), cv2.COLOR_GRAY2RGB))
    white = rng.uniform(170, 285) * np.exp(rng.normal(0, 0.03, 3))
    black = rng.uniform(-25, 45) + rng.normal(0, 5, 3)
    curve = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.3))
    return cv2.LUT(pixels, np.clip(black + (white - black) * curve, 0, 255).astype(np.uint8)[None])


def noisy(pixels: np.ndarray, deviation: float, rng: Generator) -> np.ndarray:
    """`pixels` may be grey or in colour."""
    height, width = pixels.shape[:2]
    top, left = rng.integers(_NOISE_SIDE // 2, size=2)
    tile = _noise(float(rng.choice([0, 0.6, 1.0, 1.6])), pixels.ndim == 2)
    noise = tile[top:, left:][:height, :width]
    below, right = height - noise.shape[0], width - noise.shape[1]
    noise = cv2.copyMakeBorder(noise, 0, below, 0, right, cv2.BORDER_WRAP)
    return cv2.addWeighted(pixels, 1, noise, deviation / 24, -128 * deviation / 24)


def rescaled(pixels: np.ndarray, zoom: float, rng: Generator) -> np.ndarray:
    """Resized by one of the methods that apps use."""
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))
    method = rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
    if method != cv2.INTER_AREA and rng.random() < 0.5:  # Good resizing blurs first.
        pixels = softened(pixels, 0.4 * max(0, 1 / zoom**2 - 1) ** 0.5)
    return cv2.resize(pixels, size, interpolation=method)


def compressed(pixels: Pixels, quality: int, rng: Generator) -> Pixels:
    subsampling = 2 if rng.random() < 0.7 else 0
    Image.fromarray(pixels).save(
        file := io.BytesIO(), "JPEG", quality=quality, subsampling=subsampling
    )
    return decoded(file.getvalue())


def decoded(jpeg: bytes) -> Pixels:
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


@functools.cache
def _noise(sigma: float, one_channel: bool) -> np.ndarray:
    """One tile of sensor noise, mostly in brightness. Cropping it is faster than making more."""
    draws = np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 4), np.float32)
    noise = draws[:, :, 0] if one_channel else draws[:, :, :1] + 0.4 * draws[:, :, 1:]
    noise = softened(noise, sigma)
    return np.asarray(np.clip(128 + 24 * noise / noise.std(), 0, 255), np.uint8)
