"""Detecting a picture that is not of the original: a photocopy, or a photo of a screen."""

from collections.abc import Iterator

import cv2
import numpy as np

from kanhe.documents import rules
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, clipped, enclosing, grey, resized, widened
from kanhe.documents.reading.page_text import PageText

LEAST_COLOUR, MOST_MOIRE = 8.0, 3.0
_TILE = 128
_WINDOW = np.outer(np.hanning(_TILE), np.hanning(_TILE)).astype(np.float32)
_DOWN, _ACROSS = np.meshgrid(*[np.fft.fftfreq(_TILE, 1 / _TILE)] * 2, indexing="ij")
# The frequencies searched for moire. Low ones are left out, as lines of text cause peaks there. So
# are those near multiples of 1/8 cycle a pixel on both axes, caused by JPEG's 8 x 8 blocks.
_ON_GRID = [np.abs((each + 8) % 16 - 8) <= 1 for each in (_DOWN, _ACROSS)]
_WATCHED = (np.hypot(_DOWN, _ACROSS) > 14) & ~(_ON_GRID[0] & _ON_GRID[1])


def recapture_findings(page_text: PageText, kind: str, in_colour: bool) -> Iterator[RawFinding]:
    # A licence's colour, such as its red seal, lies outside the text, so it gets a margin. A card
    # gets none, as that would include the desk.
    area = document_area(page_text, 0.2 * kind.endswith("licence"))
    if in_colour and colour(area) < LEAST_COLOUR:
        yield rules.PHOTOCOPY()
    if moire(area) > MOST_MOIRE:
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


def moire(area: Pixels) -> float:
    """The strength of the fine, regular pattern that a photo of a screen has.

    Such a pattern is a sharp peak in the spectrum. In each of 16 tiles, this finds how far the log
    power of a frequency rises above the mean along its row or column, whichever is higher. The
    median over the tiles ignores a pattern that covers only a small part of the page.
    """
    height, width = area.shape[:2]
    if min(height, width) < 2 * _TILE:
        return 0.0
    peaks = []
    for top in np.linspace(0, height - _TILE, 4).astype(int):
        for left in np.linspace(0, width - _TILE, 4).astype(int):
            tile = grey(area[top : top + _TILE, left : left + _TILE]).astype(np.float32)
            waves = cv2.dft((tile - tile.mean()) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT)
            power = np.log(
                cv2.blur(np.square(waves[..., 0]) + np.square(waves[..., 1]), (3, 3)) + 500
            )
            around = np.maximum(cv2.blur(power, (1, 15)), cv2.blur(power, (15, 1)))
            peaks.append((power - around)[_WATCHED].max())
    return float(np.median(peaks))
