"""Reading watermarks and stamps that lie across the print, which hides them from detection."""

from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, clipped, cut, enclosing, overlap, resized
from kanhe.documents.ocr.detection import detect
from kanhe.documents.ocr.recognition import read, text_of
from kanhe.documents.reading.page_text import PageText, tidy

_SIDE = 700
_STROKES = (5, 8)  # The widths of print to take away, at twice that size. Its weight varies.
_FAINT, _FULL = 0.02, 0.2  # How much darker than the paper a mark is, as a log.
_MOST_LINES = 6
_CORNER = (380, 110)  # In thousandths of the shorter side of the page.


def overlaid_lines(page_text: PageText) -> Iterator[tuple[str, Box]]:
    """The text and the box of each large line that is left when the fine print is taken away."""
    if not page_text.lines:
        return
    boxes = (each.strip.grown(2, 2).box for each in page_text.lines)
    left, top, right, bottom = clipped(enclosing(boxes), *page_text.pixels.shape[1::-1])
    area = page_text.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
    scale = _SIDE / max(area.shape)
    picture = resized(area, *(2 * max(16, round(each * scale)) for each in area.shape[1::-1]))
    least = 1.2 * page_text.usual_height * scale
    known = [
        line.strip.box
        for line in page_text.skimmed
        if min(each.confidence for each in line.glyphs) > 0.9
    ]
    for layer in _without_print(picture):
        strips = [
            each
            for each in detect(layer, coarse=True)
            if least < min(each[2:4]) < max(each[2:4]) / 1.3
        ]
        for strip in strips[:_MOST_LINES]:
            x, y, width, height = (each / scale for each in strip[:4])
            box = Strip(left + x, top + y, width, height, strip.angle).box
            if any(min(overlap(box, each), overlap(each, box)) > 0.7 for each in known):
                continue
            for turn in _directions(strip):
                glyphs = tidy(read(cut(layer, strip.turned(turn)), 0.7))
                text = text_of(each for each in glyphs if each.confidence > 0.4)
                yield text, box


def _directions(strip: Strip) -> tuple[int, ...]:
    """A steep line may run up or down, and a stamp of a few characters may be upside down."""
    if strip.width <= strip.height:
        return 1, -1
    return (0, 2) if strip.width < 4 * strip.height else (0,)


def corner_lines(pixels: Pixels) -> Iterator[tuple[str, Box]]:
    """The bold lines in the corners, where generators put their marks over the small print."""
    height, width = pixels.shape[:2]
    scale = min(height, width) / 1000
    wide, tall = (max(1, round(each * scale)) for each in _CORNER)
    corners = [(x, y) for y in (height - tall, 0) for x in (width - wide, 0)]
    crops = [resized(pixels[y : y + tall, x : x + wide], *_CORNER) for x, y in corners]
    # One detection serves all four.
    stack = cast(
        Pixels, cv2.morphologyEx(np.vstack(crops), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    )
    for strip in [each for each in detect(stack, coarse=True) if 50 < 2 * each.height < each.width][
        :3
    ]:
        number, down = divmod(strip.y, _CORNER[1])
        x, y = corners[min(int(number), 3)]
        place = Strip(
            x + strip.x * scale, y + down * scale, strip.width * scale, strip.height * scale, 0
        )
        yield text_of(tidy(read(cut(stack, strip), 0.7))), place.box


def _without_print(picture: Pixels) -> Iterator[Pixels]:
    """Thick or red strokes as black on white, at half the size, for each width of print.

    A closing wipes out dark strokes that are thinner than its window. A top-hat then takes away
    shadows, and the haze that dense text leaves, as they are broader than any stroke.
    """

    def halved(pixels: np.ndarray) -> np.ndarray:
        half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.log(half.astype(np.float32) + 8))

    def strokes(level: np.ndarray) -> np.ndarray:
        return cv2.morphologyEx(level, cv2.MORPH_TOPHAT, np.ones((21, 21), np.uint8))

    red, green, blue = cv2.split(picture)
    redness, darkest = strokes(halved(red) - halved(green)), cv2.min(red, cv2.min(green, blue))
    for width in _STROKES:
        closed = cv2.morphologyEx(darkest, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
        ink = cv2.max(redness, strokes(-cv2.GaussianBlur(halved(closed), (0, 0), 1)))
        light = np.clip((_FULL - ink) * (255 / (_FULL - _FAINT)), 0, 255).astype(np.uint8)
        yield cast(Pixels, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB))
