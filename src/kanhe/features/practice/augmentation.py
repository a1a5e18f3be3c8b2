"""Changes that genuine pictures also undergo: cameras, watermarks, resizing and compression."""

import functools
import io
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from kanhe.documents.geometry import Pixels, Strip, clipped, grey
from kanhe.features.practice.fonts import typed
from kanhe.features.practice.retouching import Retoucher, softened
from kanhe.features.visual.crop import Crop, scaling
from kanhe.features.visual.segments import usual_height

_WATERMARKS = ("仅供平台入驻审核使用", "再次复印无效", "www.example.com", "COPY", "他用无效")
_NOISE_SIDE = 1024


def recaptured(page: Crop, other: Crop, rng: Generator) -> Crop:
    """The same document as if from another camera, so that the model cannot memorise its pages."""
    height, width = page.pixels.shape[:2]
    if rng.random() < 0.75:
        print_height = usual_height(page.segments)
        zoom = np.clip(np.exp(rng.uniform(-0.5, 0.3)), 14 / print_height, 47 / print_height)
        across, down = zoom * np.exp(rng.normal(0, 0.05, 2))
        slant = rng.normal(0, 0.008)
        matrix = scaling(across, down) + np.array([[0, -slant, 0], [slant, 0, 0]])
        size = max(16, round(width * across)), max(16, round(height * down))
        source = softened(page.pixels, 0.5 / zoom if zoom < 0.75 else 0)
        moved = cv2.warpAffine(source, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        page = page.mapped(cast(Pixels, moved), matrix)
    pixels: np.ndarray = page.pixels.copy()
    if rng.random() < 0.5:
        pixels = _patterned(pixels, other, usual_height(page.segments), rng)
    if rng.random() < 0.3:
        _watermark(page._replace(pixels=pixels), rng)
    if rng.random() < 0.4:
        soft = softened(pixels, rng.uniform(0.5, 1.1))
        sharpen = rng.choice([-1, rng.uniform(0.3, 1.5)], p=[0.35, 0.65])
        pixels = cv2.addWeighted(pixels, 1 + sharpen, soft, -sharpen, 0)
    if rng.random() < 0.35:
        shade = rng.integers(190, 256, (rng.integers(2, 7), rng.integers(2, 5), 1))
        shadows = cv2.resize(shade.repeat(3, 2).astype(np.uint8), pixels.shape[1::-1])
        pixels = cv2.multiply(pixels, shadows, scale=1 / 255)
    if rng.random() < 0.8:
        pixels = _colour_adjusted(pixels, rng)
    if rng.random() < 0.4:
        pixels = _noisy(pixels, rng)
    if rng.random() < 0.15:
        _redact(page._replace(pixels=pixels), rng)
    if rng.random() < 0.7:
        pixels = compressed(pixels, int(rng.integers(60, 97)), rng)
    return page._replace(pixels=pixels)


def uploaded(page: Crop, rng: Generator) -> tuple[Crop, np.ndarray]:
    """The page randomly resized and compressed, and the affine matrix of the resizing.

    Edited and unedited pages both pass through this, so that it does not reveal the label.
    """
    pixels: np.ndarray = page.pixels
    height, width = pixels.shape[:2]
    if rng.random() < 0.5:
        zoom = max(rng.uniform(0.55, 1.05), min(1, 12 / usual_height(page.segments)))
        method = rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        pixels = cv2.resize(pixels, size, interpolation=method)
    if rng.random() < 0.88:
        # Most real uploads are compressed about as finely as quality 95 (arXiv:2605.19688).
        quality = rng.integers(90, 99) if rng.random() < 0.5 else rng.integers(60, 91)
        pixels = compressed(pixels, int(quality), rng)
    matrix = scaling(pixels.shape[1] / width, pixels.shape[0] / height)
    return page.mapped(pixels, matrix), matrix


def redetected(strip: Strip, rng: Generator) -> Strip:
    """`strip` with random jitter, because text detection never gives quite the same box twice."""
    along, across, longer, taller = rng.normal(0, (0.06, 0.035, 0.12, 0.06)).tolist()
    x, y = strip.at(along * strip.height, across * strip.height)
    width = max(4, strip.width + longer * strip.height)
    return Strip(x, y, width, strip.height * (1 + taller), strip.angle)


def compressed(pixels: Pixels, quality: int, rng: Generator) -> Pixels:
    subsampling = 2 if rng.random() < 0.7 else 0
    Image.fromarray(pixels).save(
        file := io.BytesIO(), "JPEG", quality=quality, subsampling=subsampling
    )
    return decoded(file.getvalue())


def decoded(jpeg: bytes) -> Pixels:
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def _colour_adjusted(pixels: Pixels, rng: Generator) -> np.ndarray:
    """With a random white point, black point and gamma, and sometimes without colour."""
    if rng.random() < 0.07:
        pixels = cast(Pixels, cv2.cvtColor(grey(pixels), cv2.COLOR_GRAY2RGB))
    white = rng.uniform(170, 285) * np.exp(rng.normal(0, 0.03, 3))
    black = rng.uniform(-25, 45) + rng.normal(0, 5, 3)
    curve = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.3))
    return cv2.LUT(pixels, np.clip(black + (white - black) * curve, 0, 255).astype(np.uint8)[None])


def _noisy(pixels: Pixels, rng: Generator) -> np.ndarray:
    height, width = pixels.shape[:2]
    top, left = rng.integers(_NOISE_SIDE // 2, size=2)
    noise = _noise(float(rng.choice([0, 0.6, 1.0])))[top:, left:][:height, :width]
    below, right = height - noise.shape[0], width - noise.shape[1]
    noise = cv2.copyMakeBorder(noise, 0, below, 0, right, cv2.BORDER_WRAP)
    strength = rng.uniform(0.7, 5) / 24
    return cv2.addWeighted(pixels, 1, noise, strength, -128 * strength)


@functools.cache
def _noise(sigma: float) -> np.ndarray:
    """One tile of sensor noise, mostly in brightness. Cropping it is faster than making more."""
    draws = np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 4), np.float32)
    noise = softened(draws[:, :, :1] + 0.4 * draws[:, :, 1:], sigma)
    return np.asarray(np.clip(128 + 24 * noise / noise.std(), 0, 255), np.uint8)


def _patterned(pixels: Pixels, other: Crop, print_height: float, rng: Generator) -> np.ndarray:
    """Overlay another page, enlarged and faint, to imitate security print, stains and stamps."""
    zoom = print_height / usual_height(other.segments) * np.exp(rng.uniform(0, 1.6))
    centre = rng.uniform(0.2, 0.8, 2) * other.pixels.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(
        centre.tolist(), rng.choice([0, rng.uniform(-60, 60)]), zoom / 2
    )
    size = pixels.shape[1] // 2 + 1, pixels.shape[0] // 2 + 1
    matrix[:, 2] += np.array(size) / 2 - centre
    pattern = cv2.warpAffine(other.pixels, matrix, size, borderMode=cv2.BORDER_REFLECT)
    paper = np.percentile(pattern[::8, ::8], 70, (0, 1)) + 1
    depth = np.exp(rng.uniform(-3.2, -1) + rng.normal(0, 0.25, 3))
    shade = 1 - depth * np.maximum(0, 1 - np.arange(256)[:, None] / paper)
    pattern = cv2.LUT(pattern, (255 * shade).astype(np.uint8)[None])
    return cv2.multiply(pixels, cv2.resize(pattern, pixels.shape[1::-1]), scale=1 / 255)


def _watermark(page: Crop, rng: Generator) -> None:
    """Add a watermark, as owners do. It is typed text, but it must not count as an edit."""
    cover = typed(str(rng.choice(_WATERMARKS)), rng)
    height = usual_height(page.segments) * rng.uniform(0.6, 2.2)
    colour = rng.choice([[128, 128, 128], [40, 40, 40], [220, 40, 40], [60, 90, 200]])
    opacity, angle = rng.uniform(0.12, 0.6), rng.choice([0, -0.3, -0.6, -0.8, 0.5])
    for _ in range(rng.integers(1, 4)):
        near = page.segments[rng.integers(min(10, len(page.segments)))].strip
        x, y = near.at(rng.normal(0, 0.3) * near.width, rng.normal(0, 0.6) * height)
        strip = Strip(x, y, height * cover.shape[1] / len(cover), height, angle)
        retoucher = Retoucher(page.pixels, strip, rng)
        if retoucher.canvas.size:
            retoucher.blend(colour.astype(np.float32), opacity * retoucher.warped(cover, strip))
            retoucher.finish()


def _redact(page: Crop, rng: Generator) -> None:
    """Pixelate, blur or paint over part of a line, as owners do. That is not forgery either."""
    strip = page.segments[rng.integers(len(page.segments))].strip
    start = rng.uniform(0, 0.7)
    box = strip.part(start, min(1, start + rng.uniform(0.15, 0.6))).box
    left, top, right, bottom = clipped(box, *page.pixels.shape[1::-1])
    if not (area := page.pixels[top:bottom, left:right]).size:
        return
    cells = max(1, round(3 * area.shape[1] / area.shape[0])), 3
    coarse = cv2.resize(area, cells, interpolation=cv2.INTER_AREA)
    method = rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR])
    hidden = cv2.resize(coarse, area.shape[1::-1], interpolation=method)
    area[:] = hidden if rng.random() < 0.7 else rng.integers(0, 256, 3) * rng.integers(2)
