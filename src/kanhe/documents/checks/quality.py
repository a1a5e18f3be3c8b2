"""Why a picture cannot be read. A poor picture asks for a better one, and is never suspicious."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from kanhe.documents.findings import Rule, Sign
from kanhe.documents.geometry import Pixels, Strip, cut, enclosing, grey, resized
from kanhe.documents.reading.page_text import Sheet

BLURRED = Rule(
    "blurred", "low", "The picture is too blurred to read.", "图片模糊，无法辨认。", True
)
GLARE = Rule("glare", "low", "Glare hides part of the document.", "反光遮挡了部分内容。", True)
LOW_RESOLUTION = Rule(
    "low_resolution",
    "low",
    "The picture has too few pixels to read.",
    "图片分辨率过低，无法辨认。",
    True,
)
CROPPED = Rule(
    "cropped",
    "low",
    "The edge of the picture cuts through the document's text.",
    "图片边缘截断了证件内容。",
    True,
)

_SMALLEST_TEXT, _SMALLEST_PAGE = 11, 300
_LEAST_SHARPNESS = 0.16


def flaws(sheet: Sheet) -> Iterator[Sign]:
    """Asked only of a page on which something needed could not be read."""
    lines = [line.strip for line in sheet.lines if line.strip.width > 3 * line.height]
    small = lines and np.median([strip.height for strip in lines]) < _SMALLEST_TEXT
    if small or max(sheet.pixels.shape) < _SMALLEST_PAGE:
        yield LOW_RESOLUTION()
    elif not is_blank(sheet.pixels) and sharpness(sheet.pixels, lines) < _LEAST_SHARPNESS:
        yield BLURRED()
    if lines:
        yield from _glare(sheet.pixels, lines)


def cut_lines(sheet: Sheet) -> list[Strip]:
    """The lines of text that run into the edge of the picture."""
    height, width = sheet.pixels.shape[:2]
    return [
        line.strip
        for line in sheet.lines
        if (box := line.strip.grown(0, -0.3).box)
        and line.strip.width > 2 * line.height
        and (min(box[:2]) <= 0 or box[2] >= width or box[3] >= height)
    ]


def is_blank(pixels: Pixels) -> bool:
    return bool(np.ptp(grey(resized(pixels, 128, 128))) < 12)


def sharpness(pixels: Pixels, lines: Sequence[Strip]) -> float:
    """The steepest edges as a share of the contrast, at a standard size of text."""
    tallest = sorted(lines, key=lambda strip: -strip.width)[:7]
    crops = [resized(cut(pixels, s), max(8, round(s.width * 24 / s.height)), 24) for s in tallest]
    shares = []
    for crop in crops or [resized(pixels, 640, 640)]:
        light = grey(crop).astype(np.float32)
        dark, bright = np.percentile(light, (1, 99))
        steep = max(np.percentile(np.abs(np.diff(light, axis=axis)), 99) for axis in (0, 1))
        shares.append(steep / max(bright - dark, 1))
    return float(np.median(shares))


def _glare(pixels: Pixels, lines: Sequence[Strip]) -> Iterator[Sign]:
    left, top, right, bottom = (max(0, edge) for edge in enclosing(strip.box for strip in lines))
    area = pixels[top : bottom + 1, left : right + 1]
    light = resized(area, 96, 96).min(2)
    if np.median(light) > 235:  # White paper, on which a highlight would not show.
        return
    count, _, blobs, _ = cv2.connectedComponentsWithStats((light >= 248).view(np.uint8))
    if count > 1 and (largest := blobs[1 + blobs[1:, 4].argmax()])[4] > 0.008 * light.size:
        x, y, width, height = largest[:4] * np.tile(area.shape[1::-1], 2) // 96
        yield GLARE((int(left + x), int(top + y), int(left + x + width), int(top + y + height)))
