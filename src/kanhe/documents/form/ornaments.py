"""Whether a certificate has an emblem, a border and a QR code, judged by their shapes alone."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.form.sheet import Sheet
from kanhe.documents.geometry import Box, cut_scaled, grey
from kanhe.documents.reading.page_text import Line


class Part(NamedTuple):
    found: bool
    in_picture: bool
    """Whether the picture shows the place where it belongs."""
    box: Box
    coloured: bool = False


def emblem(sheet: Sheet) -> Part:
    """The emblem is a solid disc above the middle of the title, with paper on both sides of it."""
    size = sheet.title.height if sheet.title else 3 * sheet.page_text.usual_height
    size = min(max(size, 0.07 * sheet.width), 0.16 * sheet.width)
    across = 2.4 * size / sheet.width
    if sheet.title:
        area = sheet.area(0.5 - across, sheet.top - 3.4 * size, 0.5 + across, sheet.top - size / 2)
    else:  # Its place is only guessed, and short values put the guess too far left.
        area = sheet.area(0.5 - across, sheet.top - 5 * size, 0.8 + across, sheet.top + size)
    picture = cut_scaled(sheet.page_text.pixels, area, 20 / size).astype(np.float32) + 8
    # Row by row, so that a desk above the sheet, or the border, counts as paper.
    paper = np.median(picture, axis=1, keepdims=True)
    colours = np.log(picture / paper)
    ink = (np.abs(colours).max(2) > 0.13).astype(np.float32)
    middle = slice(34, ink.shape[1] - 33)
    solid = cv2.blur(ink, (16, 14))
    sides = (np.roll(solid, 30, 1) + np.roll(solid, -30, 1)) / 2
    score = (solid - sides)[:, middle]
    y, x = np.unravel_index(score.argmax(), score.shape)
    patch = colours[max(0, y - 7) : y + 7, x + middle.start - 7 : x + middle.start + 7]
    red = float(np.percentile(patch[..., 0] - patch[..., 1], 90))
    place = sheet.area(0.45, sheet.top - 1.9 * size, 0.55, sheet.top - 0.5 * size)
    shown = sheet.share_in_picture(place) > 0.9
    return Part(bool(score.max() > 0.45), shown, place.box, red > 0.1)


def has_gold_title(sheet: Sheet) -> bool:
    if sheet.title is None:
        return False
    level = np.log(
        cut_scaled(sheet.page_text.pixels, sheet.title.strip, 32 / sheet.title.height) + 8.0
    )
    warmth = level[..., 0] - level[..., 2]
    return bool(np.percentile(warmth, 90) - np.median(warmth) > 0.2)


def border(sheet: Sheet) -> Part:
    """The border is a patterned band that runs down the side of the text without a break."""
    scores, shown = [], True
    for left, right in ((-0.24, 0.0), (0.95, 1.24)):
        area = sheet.area(left, sheet.top, right, max(sheet.bottom, sheet.top + 0.3 * sheet.width))
        light = grey(cut_scaled(sheet.page_text.pixels, area, 700 / sheet.width))
        # A pattern changes from row to row. The edge of the paper, or a plain frame, does not.
        detail = cv2.blur(_detail(light, (1, 9)), (9, 15))
        busiest, quiet = detail.max(1), np.percentile(detail, 30)
        scores.append(float(np.percentile(busiest, 15) / (quiet + 0.004)))
        inner = area.part(0.4, 1) if left < 0 else area.part(0, 0.6)
        shown &= sheet.share_in_picture(inner) > 0.97
    return Part(max(scores) > 2.2, shown, area.box)


def qr_code(sheet: Sheet, *, at_top: bool, office: Line | None) -> Part:
    """A QR code that is too small to decode is still a square with fine detail all over it."""
    if at_top:
        area = sheet.area(0.7, sheet.top - 0.12 * sheet.width, 1.0, sheet.top + 0.1 * sheet.width)
    else:
        level = office.middle if office else sheet.bottom + 0.4 * sheet.width
        area = sheet.area(-0.08, level - 0.3 * sheet.width, 0.35, level + 0.1 * sheet.width)
    light = grey(cut_scaled(sheet.page_text.pixels, area, (600 if at_top else 300) / sheet.width))
    busy = cv2.blur(_detail(light, (7, 7)), (5, 5)) > 0.06
    score = float(cv2.blur(busy.astype(np.float32), (32, 32), borderType=cv2.BORDER_CONSTANT).max())
    return Part(score > 0.9, sheet.share_in_picture(area) > 0.8, area.box)


def _detail(light: np.ndarray, size: tuple[int, int]) -> NDArray[np.float32]:
    """How much darker each pixel is than the paper within a window of this width and height."""
    level = np.log(light.astype(np.float32) + 8)
    window = np.ones(size[::-1], np.uint8)
    return cast(NDArray[np.float32], cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, window))
