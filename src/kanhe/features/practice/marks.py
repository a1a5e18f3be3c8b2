"""Marks that genuine documents have, and that must not count as edits. Each works in place."""

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip, clipped
from kanhe.features.practice.fonts import typed
from kanhe.features.practice.retouching import Retoucher
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.segments import usual_height

_WATERMARKS = ("仅供平台入驻审核使用", "再次复印无效", "www.example.com", "COPY", "他用无效")
_WATERMARK_COLOURS = [[128] * 3, [40] * 3, [250] * 3, [220, 40, 40], [60, 90, 200]]


def add_pattern(page: Crop, other: Crop, rng: Generator) -> None:
    """Overlay another page, enlarged and faint, to imitate security print, stains and stamps."""
    pixels = page.pixels
    zoom = usual_height(page.segments) / usual_height(other.segments) * np.exp(rng.uniform(0, 1.6))
    centre = rng.uniform(0.2, 0.8, 2) * other.pixels.shape[1::-1]
    angle = rng.choice([0, rng.uniform(-60, 60)])
    matrix = cv2.getRotationMatrix2D(centre.tolist(), angle, zoom / 2)
    size = pixels.shape[1] // 2 + 1, pixels.shape[0] // 2 + 1
    matrix[:, 2] += np.array(size) / 2 - centre
    pattern = cv2.warpAffine(other.pixels, matrix, size, borderMode=cv2.BORDER_REFLECT)
    paper = np.percentile(pattern[::8, ::8], 70, (0, 1)) + 1
    depth = np.exp(rng.uniform(-3.2, -1) + rng.normal(0, 0.25, 3))
    shade = 1 - depth * np.maximum(0, 1 - np.arange(256)[:, None] / paper)
    pattern = cv2.LUT(pattern, (255 * shade).astype(np.uint8)[None])
    cv2.multiply(pixels, cv2.resize(pattern, pixels.shape[1::-1]), pixels, 1 / 255)


def add_watermark(page: Crop, rng: Generator) -> None:
    """Typed text across the print, as owners and web sites add."""
    text = str(rng.choice(_WATERMARKS))
    height = usual_height(page.segments) * np.exp(rng.uniform(-0.5, 1.5))
    cover = typed(text if height < 90 else text[:4], rng)
    colour = rng.choice(_WATERMARK_COLOURS).astype(np.float32)
    opacity, angle = rng.uniform(0.1, 0.65), rng.choice([0, -0.3, -0.6, -0.8, -1.1, 0.5])
    for _ in range(rng.integers(1, 4) if height < 70 else 1):
        x, y = _near_print(page, rng)
        strip = Strip(x, y, height * cover.shape[1] / len(cover), height, angle)
        retoucher = Retoucher(page.pixels, strip, rng)
        if retoucher.canvas.size:
            retoucher.blend(colour, opacity * retoucher.warped(cover, strip))
            retoucher.finish()


def add_redaction(page: Crop, rng: Generator) -> None:
    """Pixelate, blur or paint over part of a line, as owners do."""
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


def add_fold(page: Crop, rng: Generator) -> None:
    """A crease or the edge of a shadow: a straight line, with one side darker than the other."""
    distance = _distances(page, rng, rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]))
    edge, reach = np.exp(rng.uniform(-2.5, 0.5)), np.exp(rng.uniform(-1, 3))
    side = (1 + np.tanh(distance / edge)) / 2 * np.exp(-np.abs(distance) / reach)
    cv2.multiply(
        page.pixels, _spread(1 - rng.uniform(0.05, 0.4) * side, page), page.pixels, 1 / 255
    )


def add_glare(page: Crop, rng: Generator) -> None:
    """Pale print in a spot or a band, from glare, wear or a printer that is low on toner."""
    angle = rng.choice([0, rng.uniform(0, np.pi)])
    strength = np.exp(-np.square(_distances(page, rng, angle) / np.exp(rng.uniform(-1, 1.3))))
    if rng.random() < 0.5:
        strength *= np.exp(-np.square(_distances(page, rng, angle + np.pi / 2) / rng.uniform(1, 5)))
    paper = np.percentile(page.pixels[::16, ::16], 70, (0, 1)) + rng.choice([0, 0, 25, 60])
    missing = cv2.subtract(np.full_like(page.pixels, paper.clip(0, 255)), page.pixels)
    missing = cv2.multiply(missing, _spread(rng.uniform(0.2, 0.75) * strength, page), scale=1 / 255)
    cv2.add(page.pixels, missing, page.pixels)


def _near_print(page: Crop, rng: Generator) -> tuple[float, float]:
    near = page.segments[rng.integers(min(10, len(page.segments)))].strip
    return near.at(rng.normal(0, 0.3) * near.width, rng.normal(0, 0.6) * near.height)


def _distances(page: Crop, rng: Generator, angle: float) -> np.ndarray:
    """From a random line near the print to every third pixel, in print heights."""
    (x, y), (height, width) = _near_print(page, rng), page.pixels.shape[:2]
    angle += page.segments[0].strip.angle + rng.normal(0, 0.02)
    across = (np.arange(0, width, 3) - x) * np.cos(angle)
    down = (np.arange(0, height, 3) - y) * np.sin(angle)
    return np.asarray((across + down[:, None]) / usual_height(page.segments), np.float32)


def _spread(shares: np.ndarray, page: Crop) -> np.ndarray:
    """`shares` as levels from 0 to 255, for each pixel and channel of the page."""
    levels = cv2.resize((255 * shares).astype(np.uint8), page.pixels.shape[1::-1])
    return np.asarray(cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB))
