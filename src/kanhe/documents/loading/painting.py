"""A page as a picture for people, with parts of it painted over."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from kanhe.documents.geometry import Box
from kanhe.documents.loading.page import Page

_PAINT = (70, 76, 88)


def painted(page: Page, turns: int, hidden: Iterable[tuple[int, Box]]) -> Image.Image:
    """The page after `turns` quarter turns anticlockwise.

    Each hidden box is in pixels of the file, and comes with the turns of the page that it was
    measured on, as the documents on one page may lie different ways.
    """
    pixels = page.pixels.copy()
    for box_turns, box in hidden:
        margin = 0.1 * min(box[2] - box[0], box[3] - box[1])
        grown = np.array(box) + np.array([-1, -1, 1, 1]) * margin
        left, top, right, bottom = np.maximum(grown / page.scale, 0).astype(int)
        np.rot90(pixels, box_turns)[top : bottom + 1, left : right + 1] = _PAINT
    return Image.fromarray(np.rot90(pixels, turns))
