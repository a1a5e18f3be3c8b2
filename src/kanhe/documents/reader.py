"""From a page to the documents on it."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from kanhe.documents import quality
from kanhe.documents.document import Document, Fields
from kanhe.documents.file_signs import file_signs
from kanhe.documents.findings import Rule, Sign
from kanhe.documents.geometry import Box, Pixels, Strip, clipped, enclosing
from kanhe.documents.kinds import OTHER, all_kinds
from kanhe.documents.loading import Page
from kanhe.documents.ocr.detection import detect, detect_within
from kanhe.documents.ocr.orientation import quarter_turns
from kanhe.documents.sheet import Sheet

FIELD_UNREADABLE = Rule(
    "field_unreadable", "low", "This field could not be read: {}.", "无法辨认此字段：{}。", True
)

_MOST_LINES = 70  # No known kind has more before its fields end.
_SMALL_SHARE = 0.4


class PageReading(NamedTuple):
    page: Page
    """Upright."""
    sheet: Sheet
    documents: list[Document]
    """More than one where, say, both sides of a card were copied on to the page."""


class _Attempt(NamedTuple):
    sheet: Sheet
    found: dict[str, Fields]

    @property
    def worth(self) -> tuple[int, int]:
        legible = [field.legible for fields in self.found.values() for field in fields.values()]
        needed = sum(
            len(all_kinds()[kind].needs) - len(_missing(kind, fields))
            for kind, fields in self.found.items()
        )
        return len(self.found) + needed, sum(legible)

    @property
    def complete(self) -> bool:
        return bool(self.found) and not any(
            _missing(kind, fields) or not fields.keys() >= set(all_kinds()[kind].wants)
            for kind, fields in self.found.items()
        )


def read_page(page: Page) -> PageReading:
    strips = _find_text(page.pixels)
    if quarters := quarter_turns(page.pixels, strips):
        page = page.turned(quarters)
        strips = _find_text(page.pixels)  # Anew, so that turning a page changes nothing.
    best = _attempt(Sheet(page.pixels, strips))
    if not best.complete and (region := _closer_look(best)):
        closer = _attempt(Sheet(page.pixels, detect_within(page.pixels, region)))
        best = max(best, closer, key=lambda each: each.worth)
    documents = [
        Document(
            kind, fields, (*file_signs(page, best.sheet, fields), *_flaws(best.sheet, kind, fields))
        )
        for kind, fields in (best.found or {OTHER: {}}).items()
    ]
    return PageReading(page, best.sheet, documents)


def _find_text(pixels: Pixels) -> list[Strip]:
    """Looks closer where the document is a small part of the picture."""
    height, width = pixels.shape[:2]
    strips = detect(pixels)
    if max(height, width) < 1200 or quality.is_blank(pixels):
        return strips
    if len(strips) < 4:
        wide, tall = round(0.6 * width), round(0.6 * height)
        corners = [(x, y) for x in (0, width - wide) for y in (0, height - tall)]
        looks = (detect(pixels, (x, y, x + wide, y + tall)) for x, y in corners)
        strips = max(strips, *looks, key=len)
    seen: Box = (0, 0, width, height)
    for _ in range(3):  # From afar only the large print shows, so this may take several steps.
        if not strips:
            break
        region, reach = _around(strips, pixels, 0.15), _around(strips, pixels, 0.0)
        if enclosing((reach, seen)) != seen:
            region = _around(strips, pixels, 0.3)
        elif _share(region, pixels) > _SMALL_SHARE * _share(seen, pixels):
            break
        strips, seen = detect(pixels, region), region
    return strips


def _attempt(sheet: Sheet) -> _Attempt:
    kinds = all_kinds().values()
    # The largest print first: a title says early which lines can be skipped.
    wide = [line for line in sheet.lines if line.strip.width > 2.5 * line.height]
    title = max(wide, key=lambda line: line.height, default=None)
    for line in sorted(sheet.lines, key=lambda line: line is not title):
        wanted = not any(kind.skips(sheet, line) for kind in kinds)
        if wanted and len(sheet.skimmed) < _MOST_LINES and line.text:
            bisect.insort(sheet.skimmed, line, key=lambda each: each.middle)
    found: dict[str, Fields] = {}
    for kind in sorted(kinds, key=lambda kind: kind.fallback):
        if not (kind.fallback and found) and (fields := kind.read(sheet)) is not None:
            found[kind.name] = fields
    return _Attempt(sheet, found)


def _closer_look(attempt: _Attempt) -> Strip | None:
    """Around the text, level and magnified: detecting again may separate more of it."""
    sheet = attempt.sheet
    chinese = [line for line in sheet.skimmed if len(line.text) > 2 and not line.text.isascii()]
    if len(chinese) < 2:
        return None
    lines = sheet.lines if attempt.found else chinese
    left, right = min(each.left for each in lines), max(each.right for each in lines)
    top = min(each.middle - each.height for each in lines)
    bottom = max(each.middle + each.height for each in lines)
    centre = Strip(0, 0, 0, 0, sheet.angle).at((left + right) / 2, (top + bottom) / 2)
    region = Strip(*centre, right - left, bottom - top, sheet.angle)
    share = region.width * region.height / sheet.pixels[:, :, 0].size
    if not attempt.found and share > 0.3 and abs(sheet.angle) < 0.1:
        return None
    margin = 0.04 if attempt.found and share > 0.15 else 0.25
    return region._replace(
        width=region.width * (1 + 2 * margin), height=region.height * (1 + 2 * margin)
    )


def _around(strips: list[Strip], pixels: Pixels, margin: float) -> Box:
    left, top, right, bottom = enclosing(strip.box for strip in strips)
    pad = (
        round(margin * min(max(right - left, bottom - top), 1.5 * min(right - left, bottom - top)))
        + 8
    )
    return clipped((left - pad, top - pad, right + pad, bottom + pad), *pixels.shape[1::-1])


def _share(region: Box, pixels: Pixels) -> float:
    return (region[2] - region[0]) * (region[3] - region[1]) / int(pixels[:, :, 0].size)


def _missing(kind: str, fields: Fields) -> list[str]:
    document = Document(kind, fields)
    return [group[0] for group in all_kinds()[kind].needs if not any(map(document.legible, group))]


def _flaws(sheet: Sheet, kind: str, fields: Fields) -> Iterator[Sign]:
    if kind == OTHER:
        # A clear page of something else is no fault; a blurred one may be a document in hiding.
        glyphs = [glyph for line in sheet.skimmed for glyph in line.glyphs]
        if sum(glyph.confidence > 0.9 for glyph in glyphs) < 0.7 * max(len(glyphs), 10):
            yield from quality.flaws(sheet)
        return
    missing, cut = _missing(kind, fields), quality.cut_lines(sheet)
    if len(cut) >= (1 if missing else 3):
        yield quality.CROPPED(enclosing(strip.box for strip in cut))
    if missing:
        yield from quality.flaws(sheet)
        yield from (FIELD_UNREADABLE(detail=name) for name in missing)
