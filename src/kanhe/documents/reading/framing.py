"""Where on a page to look for text."""

import math

from kanhe.documents.geometry import Box, Pixels, Strip, clipped, enclosing, is_blank
from kanhe.documents.ocr.detection import detect
from kanhe.documents.reading.page_text import PageText

_SMALL_SHARE, _LONG, _MOST_SECTIONS = 0.4, 2.0, 24


def find_text(pixels: Pixels, region: Box | None = None) -> list[Strip]:
    """Detect text, and zoom in if the document is only a small part of the picture."""
    height, width = pixels.shape[:2]
    if region is None and max(height, width) > _LONG * min(height, width) > 1400:
        return _in_sections(pixels)
    seen = region or (0, 0, width, height)
    strips = detect(pixels, seen)
    if max(height, width) < 1200 or is_blank(pixels):
        return strips
    if len(strips) < 4 and region is None:
        wide, tall = round(0.6 * width), round(0.6 * height)
        corners = [(x, y) for x in (0, width - wide) for y in (0, height - tall)]
        by_corner = (detect(pixels, (x, y, x + wide, y + tall)) for x, y in corners)
        strips = max(strips, *by_corner, key=len)
    for _ in range(3):  # At first only large print is found, so zooming may take several steps.
        if not strips:
            break
        closer, reach = _around(strips, pixels, 0.15), _around(strips, pixels, 0.0)
        if enclosing((reach, seen)) != seen and seen != region:
            closer = _around(strips, pixels, 0.3)
        elif _share(closer, pixels) > _SMALL_SHARE * _share(seen, pixels):
            break
        strips, seen = detect(pixels, closer), closer
    return strips


def _in_sections(pixels: Pixels) -> list[Strip]:
    """Detect a long screenshot in sections, which overlap so that no line is cut."""
    height, width = pixels.shape[:2]
    axis, (short, long) = int(height > width), sorted((height, width))
    step, margin = (
        math.ceil(long / min(_MOST_SECTIONS, math.ceil(long / (1.1 * short)))),
        round(0.15 * short),
    )
    strips = []
    for start in range(0, long, step):
        low, high = max(0, start - margin), min(long, start + step + margin)
        found = detect(pixels, (0, low, width, high) if axis else (low, 0, high, height))
        strips += [each for each in found if start <= each[axis] < start + step]
    return strips


def region_to_enlarge(page_text: PageText, *, recognised: bool) -> Strip | None:
    """The region around the text, if detecting again there may separate more lines."""
    chinese = [line for line in page_text.skimmed if len(line.text) > 2 and not line.text.isascii()]
    if len(chinese) < 2:
        return None
    lines = page_text.lines if recognised else chinese
    left, right = min(each.left for each in lines), max(each.right for each in lines)
    top = min(each.middle - each.height for each in lines)
    bottom = max(each.middle + each.height for each in lines)
    centre = Strip(0, 0, 0, 0, page_text.angle).at((left + right) / 2, (top + bottom) / 2)
    region = Strip(*centre, right - left, bottom - top, page_text.angle)
    share = region.width * region.height / page_text.pixels[:, :, 0].size
    if not recognised and share > 0.3 and abs(page_text.angle) < 0.1:
        return None
    margin = 0.04 if recognised and share > 0.15 else 0.25
    return region._replace(
        width=region.width * (1 + 2 * margin), height=region.height * (1 + 2 * margin)
    )


def _around(strips: list[Strip], pixels: Pixels, margin: float) -> Box:
    left, top, right, bottom = enclosing(strip.box for strip in strips)
    short, long = sorted((right - left, bottom - top))
    pad = round(margin * min(long, 1.5 * short)) + 8
    return clipped((left - pad, top - pad, right + pad, bottom + pad), *pixels.shape[1::-1])


def _share(region: Box, pixels: Pixels) -> float:
    return (region[2] - region[0]) * (region[3] - region[1]) / int(pixels[:, :, 0].size)
