"""Detecting a picture that is not of the original: a photocopy, or a photo of a screen."""

from collections.abc import Iterator

import cv2
import numpy as np

from kanhe.documents import rules
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, clipped, enclosing, grey, resized, widened
from kanhe.documents.reading.page_text import PageText

LEAST_COLOUR, MOST_GRID = 8.0, 3.0
_TILE = 128
_WINDOW = np.outer(np.hanning(_TILE), np.hanning(_TILE)).astype(np.float32)
_DOWN, _ACROSS = np.indices((_TILE - 1, _TILE - 1)) - (_TILE // 2 - 1)
# The frequencies searched for a grid. Low ones are left out, as lines of text cause peaks there. So
# are those near multiples of 1/8 cycle a pixel on both axes, caused by JPEG's 8 x 8 blocks.
_ON_BLOCKS = [np.abs((each + 8) % 16 - 8) <= 1 for each in (_DOWN, _ACROSS)]
_WATCHED = (np.hypot(_DOWN, _ACROSS) > 14) & ~(_ON_BLOCKS[0] & _ON_BLOCKS[1])


def recapture_findings(page_text: PageText, kind: str, in_colour: bool) -> Iterator[RawFinding]:
    # A licence's colour, such as its red seal, lies outside the text, so it gets a margin. A card
    # gets none, as that would include the desk.
    area = document_area(page_text, 0.2 * kind.endswith("licence"))
    if in_colour and colour(area) < LEAST_COLOUR:
        yield rules.PHOTOCOPY()
    yield from screen_findings(area)


def screen_findings(area: Pixels) -> Iterator[RawFinding]:
    if pixel_grid(area) > MOST_GRID:
        yield rules.SCREEN_PHOTO()


def document_area(page_text: PageText, margin: float = 0.0) -> Pixels:
    height, width = page_text.pixels.shape[:2]
    boxes = [line.strip.box for line in page_text.lines] or [(0, 0, width, height)]
    left, top, right, bottom = clipped(widened(enclosing(boxes), margin), width, height)
    return page_text.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]


def colour(area: Pixels) -> float:
    """How far the most colourful spots are from grey. A photocopy scores low.

    Tinted light makes even a grey page look coloured. So the chroma is first fitted, by least
    squares, to brightness and position. The result is the 99th percentile of what the fit leaves.
    """
    small = resized(resized(area, 192, 192), 96, 96)
    light, *tints = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    level, (y, x) = light.ravel() / 255, np.indices(light.shape).reshape(2, -1) / 96
    design = np.column_stack([level**0, level, level**2, *(level * each for each in (x, y, x * y))])
    measured = np.stack(tints, 2).reshape(-1, 2)
    left_over = measured - design @ np.linalg.lstsq(design, measured)[0]
    return float(np.percentile(np.hypot(*left_over.T), 99))


def pixel_grid(area: Pixels) -> float:
    """The strength of the fine, square grid that a screen's pixels leave in a photo.

    It is measured in 36 tiles, and a fifth of them must show it. The grid fades where the screen is
    dark or out of focus.
    """
    height, width = area.shape[:2]
    if min(height, width) < 2 * _TILE:
        return 0.0
    strengths = [
        _grid_in(area[top : top + _TILE, left : left + _TILE])
        for top in np.linspace(0, height - _TILE, 6).astype(int)
        for left in np.linspace(0, width - _TILE, 6).astype(int)
    ]
    return float(np.percentile(strengths, 80))


def _grid_in(tile: Pixels) -> float:
    """A grid is two peaks in the spectrum, of the same frequency and at a right angle.

    The fine lines of security paper give peaks that are as high, but have no such partner. A peak's
    height is how far its log power rises above the mean along its row or column, whichever is
    higher, as an edge raises a whole row or column.
    """
    light = grey(tile).astype(np.float32)
    waves = cv2.dft((light - light.mean()) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT)
    # Without the first row and column, frequency 0 is at the centre, and stays there when turned.
    power = np.fft.fftshift(np.square(waves[..., 0]) + np.square(waves[..., 1]))[1:, 1:]
    level = np.log(cv2.blur(power, (3, 3)) + 500)
    peaks = (level - np.maximum(cv2.blur(level, (1, 25)), cv2.blur(level, (25, 1)))) * _WATCHED
    partners = np.rot90(cv2.dilate(peaks, np.ones((5, 5), np.uint8)))  # Allows for perspective.
    return float(np.minimum(peaks, partners).max())
