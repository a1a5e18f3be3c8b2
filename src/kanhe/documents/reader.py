"""From a page to the documents on it."""

from collections.abc import Iterator
from typing import NamedTuple

from kanhe.documents import quality
from kanhe.documents.document import Document, Fields
from kanhe.documents.file_signs import file_signs
from kanhe.documents.findings import Rule, Sign
from kanhe.documents.geometry import Box, Pixels, Strip, clipped, enclosing
from kanhe.documents.kinds import OTHER, all_kinds
from kanhe.documents.loading import Page
from kanhe.documents.ocr.detection import detect
from kanhe.documents.ocr.orientation import quarter_turns
from kanhe.documents.sheet import Sheet

FIELD_UNREADABLE = Rule(
    "field_unreadable", "low", "This field could not be read: {}.", "无法辨认此字段：{}。", True
)

_MOST_LINES = 70  # No known kind has more before its fields end.
_SMALL_SHARE = 0.2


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
        return bool(self.found) and not any(_missing(*each) for each in self.found.items())


def read_page(page: Page) -> PageReading:
    strips = _find_text(page.pixels)
    if quarters := quarter_turns(page.pixels, strips):
        page = page.turned(quarters)
        strips = _find_text(page.pixels)  # Anew, so that turning a page changes nothing.
    best = _attempt(page.pixels, strips)
    if not best.complete and (region := _closer_look(best)):
        best = max(
            best, _attempt(page.pixels, detect(page.pixels, region)), key=lambda each: each.worth
        )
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
    if strips and _share(region := _around(strips, pixels, 0.2), pixels) < 2 * _SMALL_SHARE:
        return detect(pixels, region)
    return strips


def _attempt(pixels: Pixels, strips: list[Strip]) -> _Attempt:
    sheet, kinds = Sheet(pixels, strips), all_kinds().values()
    for line in sheet.lines:
        if len(sheet.skimmed) < _MOST_LINES and not any(kind.skips(sheet, line) for kind in kinds):
            sheet.skimmed += [line] if line.text else []
    found: dict[str, Fields] = {}
    for kind in sorted(kinds, key=lambda kind: kind.fallback):
        if not (kind.fallback and found) and (fields := kind.read(sheet)) is not None:
            found[kind.name] = fields
    return _Attempt(sheet, found)


def _closer_look(attempt: _Attempt) -> Box | None:
    """Around the Chinese text that was read, where detecting again may separate more of it."""
    sheet = attempt.sheet
    strips = [
        line.strip for line in sheet.skimmed if len(line.text) > 2 and not line.text.isascii()
    ]
    if len(strips) < 2:
        return None
    region = _around(strips, sheet.pixels, 0.06 if attempt.found else 0.3)
    return region if attempt.found or _share(region, sheet.pixels) < 0.6 else None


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
