"""Boxes, tilted strips of text, and cutting them out of a page."""

import math
from collections.abc import Iterable
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Height x width x RGB, or height x width for grey."""
Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""


class Strip(NamedTuple):
    """A rectangle by its centre, turned clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float

    def at(self, along: float, across: float = 0.0) -> tuple[float, float]:
        """The point that is so many pixels right of and below the centre, in the strip's frame."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `at`."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin

    def part(self, start: float, end: float) -> "Strip":
        """The piece from `start` to `end`, which are fractions of the width."""
        x, y = self.at(((start + end) / 2 - 0.5) * self.width)
        return Strip(x, y, (end - start) * self.width, self.height, self.angle)

    def grown(self, along: float, across: float = 0.0) -> "Strip":
        """The strip with a margin on every side, in multiples of its height."""
        width, height = self.width + 2 * along * self.height, self.height * (1 + 2 * across)
        return self._replace(width=width, height=height)

    def turned(self, quarters: int) -> "Strip":
        """The same rectangle, to be read in a direction that is turned clockwise."""
        width, height = (self.height, self.width) if quarters % 2 else (self.width, self.height)
        return Strip(self.x, self.y, width, height, self.angle + quarters * math.pi / 2)

    @property
    def box(self) -> Box:
        cos, sin = abs(math.cos(self.angle)), abs(math.sin(self.angle))
        dx, dy = (
            (self.width * cos + self.height * sin) / 2,
            (self.width * sin + self.height * cos) / 2,
        )
        return round(self.x - dx), round(self.y - dy), round(self.x + dx), round(self.y + dy)


def enclosing(boxes: Iterable[Box]) -> Box:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def widened(box: Box, share: float) -> Box:
    """The box, widened by `share` of its width on the left and on the right."""
    left, top, right, bottom = box
    margin = round(share * (right - left))
    return left - margin, top, right + margin, bottom


def overlap(one: Box, other: Box) -> float:
    """The share of `one` that `other` covers."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    return max(width, 0) * max(height, 0) / max(1, (one[2] - one[0]) * (one[3] - one[1]))


def turned_box(box: Box, page: Pixels, quarters: int) -> Box:
    """Where a box lies after its page is turned anticlockwise."""
    height, width = page.shape[:2]
    for _ in range(quarters % 4):
        box, width, height = (box[1], width - box[2], box[3], width - box[0]), height, width
    return box


def clipped(box: Box, width: int, height: int) -> Box:
    left, top, right, bottom = box
    return (
        min(max(left, 0), width - 1),
        min(max(top, 0), height - 1),
        min(max(right, 1), width),
        min(max(bottom, 1), height),
    )


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    # OpenCV averages fast only by whole factors, so halve first and interpolate what is left.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cast(Pixels, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    method = cv2.INTER_CUBIC if height > pixels.shape[0] else cv2.INTER_LINEAR
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))


def cut(pixels: Pixels, strip: Strip) -> Pixels:
    """The strip, straightened, at the page's own resolution."""
    width, height = max(1, round(strip.width)), max(1, round(strip.height))
    x, y = strip.at(-(width - 1) / 2, -(height - 1) / 2)
    cos, sin = math.cos(strip.angle), math.sin(strip.angle)
    matrix = np.array([[cos, -sin, x], [sin, cos, y]])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if height < 40 else cv2.INTER_LINEAR)
    warped = cv2.warpAffine(pixels, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return cast(Pixels, warped)


def cut_scaled(pixels: Pixels, strip: Strip, scale: float) -> Pixels:
    """Like `cut`, but resized, and quick for a large strip. Beyond the page it repeats the edge."""
    left, top, right, bottom = clipped(strip.box, *pixels.shape[1::-1])
    size = [max(1, round(side * scale)) for side in (right - left, bottom - top)]
    small = resized(pixels[top : max(bottom, top + 1), left : max(right, left + 1)], *size)
    x, y = (strip.x - left) * scale, (strip.y - top) * scale
    return cut(small, Strip(x, y, strip.width * scale, strip.height * scale, strip.angle))


def grey(pixels: Pixels) -> Pixels:
    return cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def is_blank(pixels: Pixels) -> bool:
    """Whether a grey thumbnail of the page has almost no contrast."""
    return bool(np.ptp(grey(resized(pixels, 128, 128))) < 12)
