"""Why a picture cannot be read. A poor picture asks for a better one, and is never suspicious."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from kanhe.documents import rules
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, Strip, cut, enclosing, grey, is_blank, resized
from kanhe.documents.reading.page_text import PageText

_SMALLEST_TEXT, _SMALLEST_PAGE = 11, 300
_LEAST_SHARPNESS = 0.16


def flaws(page_text: PageText) -> Iterator[RawFinding]:
    """Findings about picture quality. Call it only if something needed could not be read."""
    lines = [line.strip for line in page_text.lines if line.strip.width > 3 * line.height]
    small = lines and np.median([strip.height for strip in lines]) < _SMALLEST_TEXT
    if small or max(page_text.pixels.shape) < _SMALLEST_PAGE:
        yield rules.LOW_RESOLUTION()
    elif not is_blank(page_text.pixels) and sharpness(page_text.pixels, lines) < _LEAST_SHARPNESS:
        yield rules.BLURRED()
    if lines:
        yield from _glare(page_text.pixels, lines)


def cut_lines(page_text: PageText) -> list[Strip]:
    """The lines of text that run into the edge of the picture."""
    height, width = page_text.pixels.shape[:2]
    return [
        line.strip
        for line in page_text.lines
        if (box := line.strip.grown(0, -0.3).box)
        and line.strip.width > 2 * line.height
        and (min(box[:2]) <= 0 or box[2] >= width or box[3] >= height)
    ]


def sharpness(pixels: Pixels, lines: Sequence[Strip]) -> float:
    """The steepest step between neighbouring pixels, as a share of the contrast.

    Blur spreads an edge over more pixels, which lowers this. It is the median over the longest
    lines, each scaled to 24 pixels high so that the size of the text does not matter.
    """
    tallest = sorted(lines, key=lambda strip: -strip.width)[:7]
    crops = [resized(cut(pixels, s), max(8, round(s.width * 24 / s.height)), 24) for s in tallest]
    shares = []
    for crop in crops or [resized(pixels, 640, 640)]:
        light = grey(crop).astype(np.float32)
        dark, bright = np.percentile(light, (1, 99))
        steep = max(np.percentile(np.abs(np.diff(light, axis=axis)), 99) for axis in (0, 1))
        shares.append(steep / max(bright - dark, 1))
    return float(np.median(shares))


def _glare(pixels: Pixels, lines: Sequence[Strip]) -> Iterator[RawFinding]:
    """Report the largest nearly white patch in the text area, if it covers over 0.8% of it."""
    left, top, right, bottom = (max(0, edge) for edge in enclosing(strip.box for strip in lines))
    area = pixels[top : bottom + 1, left : right + 1]
    light = resized(area, 96, 96).min(2)
    if np.median(light) > 235:  # White paper, on which a highlight would not show.
        return
    count, _, blobs, _ = cv2.connectedComponentsWithStats((light >= 248).view(np.uint8))
    if count > 1 and (largest := blobs[1 + blobs[1:, 4].argmax()])[4] > 0.008 * light.size:
        x, y, width, height = largest[:4] * np.tile(area.shape[1::-1], 2) // 96
        yield rules.GLARE(
            (int(left + x), int(top + y), int(left + x + width), int(top + y + height))
        )
