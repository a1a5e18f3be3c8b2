"""From a page to the documents on it."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kanhe.documents import rules
from kanhe.documents.checks import quality
from kanhe.documents.checks.covering import covered_fields
from kanhe.documents.checks.marks import mark_findings
from kanhe.documents.checks.metadata import metadata_findings
from kanhe.documents.checks.recapture import recapture_findings, screen_findings
from kanhe.documents.document import Document, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Box, enclosing, turned_box
from kanhe.documents.kind import Kind
from kanhe.documents.kinds import OTHER, all_kinds
from kanhe.documents.loading import Page
from kanhe.documents.ocr.detection import detect_within
from kanhe.documents.ocr.orientation import quarter_turns
from kanhe.documents.ocr.views import colourless, dark_print
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reading.framing import find_text, region_to_enlarge
from kanhe.documents.reading.page_text import PageText
from kanhe.documents.reading.splitting import divisions
from kanhe.documents.reading.text_reading import read_line

_MOST_DIVISIONS = 4
_MOST_LINES = 70  # Every known kind has all its fields within this many lines.
_NO_ORIGINAL = {rules.TYPED_PAGE.code, rules.REGISTRY_PAGE.code}  # So they are no photocopies.
# A poor picture may only fail to show these parts, and another is asked for anyway.
_NOT_SEEN = {rules.TYPED_PAGE.code, rules.EMBLEM_MISSING.code, rules.SEAL_MISSING.code}
_SHORT = 9  # In line heights. Labels that stand alone are shorter.


class PageReading(NamedTuple):
    page: Page
    """The page, turned so that these documents are upright. Other documents are painted over."""
    page_text: PageText
    documents: list[Document]
    region: Box
    """The part of the page that was read."""


def read_page(page: Page, options: ReadingOptions | None = None) -> list[PageReading]:
    """A reading for each document, or one for the whole page if its documents cannot be parted."""
    return _read_area(page, _skimmed_upright(page), options or ReadingOptions(), _MOST_DIVISIONS)


def _read_area(
    page: Page, area: PageReading, options: ReadingOptions, depth: int
) -> list[PageReading]:
    """Divide the area, and each part in turn, for as long as both parts show documents."""
    headings = {name: kind.headings for name, kind in all_kinds().items()}

    def documents_in(region: Box) -> list[PageReading]:
        part = _skimmed_upright(page, turned_box(region, area.page.pixels, -area.page.turns))
        return [each for each in _read_area(page, part, options, depth - 1) if _is_known(each)]

    for regions in divisions(area.page_text, area.region, headings) if depth else ():
        parts = list(itertools.takewhile(bool, map(documents_in, regions)))
        if len(parts) == len(regions):
            return sorted(itertools.chain(*parts), key=lambda each: _place(each, area))
    return [_read(area, options)]


def _is_known(reading: PageReading) -> bool:
    """Whether a known document was read well enough to be sure that it is one."""
    kinds = all_kinds()
    return any(
        sum(field.legible for field in each.fields.values())
        >= min(2, len(kinds[each.kind].needs) or 1)
        for each in reading.documents
        if each.kind != OTHER
    )


def _place(reading: PageReading, area: PageReading) -> tuple[int, int]:
    """For sorting from the top down, and then from the left."""
    left, top, _, _ = turned_box(
        reading.region, reading.page.pixels, area.page.turns - reading.page.turns
    )
    return top, left


def _skimmed_upright(page: Page, region: Box | None = None) -> PageReading:
    if region:
        left, top, right, bottom = region
        pixels = np.full_like(
            page.pixels, np.median(page.pixels[top:bottom:8, left:right:8], (0, 1))
        )
        pixels[top:bottom, left:right] = page.pixels[top:bottom, left:right]
        page = dataclasses.replace(page, pixels=pixels)
    strips = find_text(page.pixels, region)
    if quarters := quarter_turns(page.pixels, strips):
        region = region and turned_box(region, page.pixels, quarters)
        page = page.turned(quarters)
        # Detect again, so that the result does not depend on how the page was turned.
        strips = find_text(page.pixels, region)
    height, width = page.pixels.shape[:2]
    return PageReading(
        page, _skimmed(PageText(page.pixels, strips)), [], region or (0, 0, width, height)
    )


def _skimmed(page_text: PageText) -> PageText:
    """Read the lines that may hold a label."""
    kinds, (height, width) = all_kinds().values(), page_text.pixels.shape[:2]
    wide = [line for line in page_text.lines if line.strip.width > 2.5 * line.height]
    title = max(wide, key=lambda line: line.height, default=None)
    most = _MOST_LINES * max(1, max(height, width) // min(height, width))
    # The title and the labels first: they say early which lines can be skipped.
    for line in sorted(
        page_text.lines,
        key=lambda line: (line is not title, line.strip.width > _SHORT * line.height),
    ):
        if len(page_text.skimmed) == most:
            if not any(sum(map(page_text.has, kind.headings)) > 1 for kind in kinds):
                break
            most = 0  # A page with one document may have another.
        if not any(kind.skips(page_text, line) for kind in kinds) and line.text:
            bisect.insort(page_text.skimmed, line, key=lambda each: each.middle)
    return page_text


def _read(skimmed: PageReading, options: ReadingOptions) -> PageReading:
    page, page_text = skimmed.page, skimmed.page_text
    found, first = _fields(page_text), page_text
    # What is missing may be merged with its neighbours, or lie under a coloured or a pale mark.
    for view in (np.asarray, colourless, dark_print)[: 3 if _is_watermarked(first) else 2]:
        if _complete(found):
            break
        if region := region_to_enlarge(first, recognised=bool(found)):
            pixels = view(page.pixels)
            closer = _skimmed(PageText(pixels, detect_within(pixels, region)))
            more = _fields(closer)
            if view is dark_print:  # It thins the print too, so doubtful readings go wrong.
                more = {kind: _certain(fields) for kind, fields in more.items()}
            page_text = closer if more and not found else page_text
            found = {
                kind: _merged(found.get(kind, {}), more.get(kind, {})) for kind in found or more
            }
        if not found:
            break
    documents = [
        _document(page, page_text, kind, fields, options) for kind, fields in found.items()
    ]
    return skimmed._replace(
        page_text=page_text, documents=documents or [_other(page, page_text, options)]
    )


def _is_watermarked(page_text: PageText) -> bool:
    """A slanted watermark is detected by itself, or in one tall block with the text under it."""
    tallest = max((line.height for line in page_text.lines), default=0)
    return bool(page_text.slanted) or tallest > 4 * page_text.usual_height


def _fields(page_text: PageText) -> dict[str, Fields]:
    found: dict[str, Fields] = {}
    for kind in sorted(all_kinds().values(), key=lambda kind: kind.fallback):
        if not (kind.fallback and found) and (fields := kind.read(page_text)) is not None:
            found[kind.name] = fields
    return found


def _certain(fields: Fields) -> Fields:
    return {name: field for name, field in fields.items() if field.certain}


def _merged(first: Fields, second: Fields) -> Fields:
    return first | {
        name: field
        for name, field in second.items()
        if name not in first or (field.legible and not first[name].legible)
    }


def _complete(found: dict[str, Fields]) -> bool:
    def lacks(kind: Kind, fields: Fields) -> bool:
        wanted = map(Document(kind.name, fields).legible, kind.wants)
        return bool(kind.missing(fields)) or not all(wanted)

    return bool(found) and not any(lacks(all_kinds()[name], each) for name, each in found.items())


def _document(
    page: Page, page_text: PageText, name: str, fields: Fields, options: ReadingOptions
) -> Document:
    kind = all_kinds()[name]
    covered = dict(covered_fields(page_text, fields, kind.rows))
    whole = {name: field for name, field in fields.items() if name not in covered}
    document = kind.finish(page_text, Document(name, whole), options)
    codes = {each.code for each in document.findings}
    flaws = list(_flaws(page_text, kind.missing(fields)))
    poor = any(each.code != rules.FIELD_UNREADABLE.code for each in flaws)
    findings = (
        *(each for each in document.findings if not (poor and each.code in _NOT_SEEN)),
        *metadata_findings(page, page_text, fields),
        *mark_findings(page_text, document),
        *recapture_findings(page_text, name, kind.in_colour and _NO_ORIGINAL.isdisjoint(codes)),
        *(rules.FIELD_COVERED(box, each) for each, box in covered.items()),
        *flaws,
    )
    return replace(document, findings=tuple(dict.fromkeys(findings)))


def _other(page: Page, page_text: PageText, options: ReadingOptions) -> Document:
    findings = [
        *metadata_findings(page, page_text, {}),
        *mark_findings(page_text, Document(OTHER, {})),
        *screen_findings(page_text.pixels),
    ]
    # A clear page of another kind is fine, but a blurred one may be an unreadable document.
    glyphs = [glyph for line in page_text.skimmed for glyph in line.glyphs]
    if sum(glyph.confidence > 0.9 for glyph in glyphs) < 0.7 * max(len(glyphs), 10):
        findings += quality.flaws(page_text)
    lines = (read_line(line) for line in page_text.lines if options.text)
    return Document(OTHER, {}, tuple(findings), tuple(filter(None, lines)))


def _flaws(page_text: PageText, missing: list[str]) -> Iterator[RawFinding]:
    if len(cut := quality.cut_lines(page_text)) >= (1 if missing else 3):
        yield rules.CROPPED(enclosing(strip.box for strip in cut))
    if missing:
        yield from quality.flaws(page_text)
        yield from (rules.FIELD_UNREADABLE(detail=name) for name in missing)
