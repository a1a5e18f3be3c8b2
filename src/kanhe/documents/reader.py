"""From a page to the documents on it."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from kanhe.documents import rules
from kanhe.documents.checks import quality
from kanhe.documents.checks.metadata import metadata_findings
from kanhe.documents.checks.recapture import recapture_findings
from kanhe.documents.document import Document, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import enclosing
from kanhe.documents.kinds import OTHER, all_kinds
from kanhe.documents.loading import Page
from kanhe.documents.ocr.detection import detect_within
from kanhe.documents.ocr.orientation import quarter_turns
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reading.framing import find_text, region_to_enlarge
from kanhe.documents.reading.page_text import PageText

_MOST_LINES = 70  # Every known kind has all its fields within this many lines.


class PageReading(NamedTuple):
    page: Page
    """The page, turned upright."""
    page_text: PageText
    documents: list[Document]
    """More than one where, say, both sides of a card were copied on to the page."""


class _Attempt(NamedTuple):
    page_text: PageText
    found: dict[str, Fields]

    @property
    def rank(self) -> tuple[int, int]:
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


def read_page(page: Page, options: ReadingOptions | None = None) -> PageReading:
    strips = find_text(page.pixels)
    if quarters := quarter_turns(page.pixels, strips):
        page = page.turned(quarters)
        # Detect again, so that the result does not depend on how the page was turned.
        strips = find_text(page.pixels)
    best = _attempt(PageText(page.pixels, strips))
    if not best.complete and (
        region := region_to_enlarge(best.page_text, recognised=bool(best.found))
    ):
        closer = _attempt(PageText(page.pixels, detect_within(page.pixels, region)))
        best = max(best, closer, key=lambda each: each.rank)
    copied = tuple(recapture_findings(best.page_text, best.found)) if best.found else ()
    documents = [
        Document(
            kind,
            fields,
            (
                *metadata_findings(page, best.page_text, fields),
                *copied,
                *_flaws(best.page_text, kind, fields),
            ),
        )
        for kind, fields in (best.found or {OTHER: {}}).items()
    ]
    return PageReading(page, best.page_text, documents)


def _attempt(page_text: PageText) -> _Attempt:
    kinds = all_kinds().values()
    # The largest print first: a title says early which lines can be skipped.
    wide = [line for line in page_text.lines if line.strip.width > 2.5 * line.height]
    title = max(wide, key=lambda line: line.height, default=None)
    for line in sorted(page_text.lines, key=lambda line: line is not title):
        wanted = not any(kind.skips(page_text, line) for kind in kinds)
        if wanted and len(page_text.skimmed) < _MOST_LINES and line.text:
            bisect.insort(page_text.skimmed, line, key=lambda each: each.middle)
    found: dict[str, Fields] = {}
    for kind in sorted(kinds, key=lambda kind: kind.fallback):
        if not (kind.fallback and found) and (fields := kind.read(page_text)) is not None:
            found[kind.name] = fields
    return _Attempt(page_text, found)


def _missing(kind: str, fields: Fields) -> list[str]:
    document = Document(kind, fields)
    return [group[0] for group in all_kinds()[kind].needs if not any(map(document.legible, group))]


def _flaws(page_text: PageText, kind: str, fields: Fields) -> Iterator[RawFinding]:
    if kind == OTHER:
        # A clear page of another kind is fine, but a blurred one may be an unreadable document.
        glyphs = [glyph for line in page_text.skimmed for glyph in line.glyphs]
        if sum(glyph.confidence > 0.9 for glyph in glyphs) < 0.7 * max(len(glyphs), 10):
            yield from quality.flaws(page_text)
        return
    missing, cut = _missing(kind, fields), quality.cut_lines(page_text)
    if len(cut) >= (1 if missing else 3):
        yield rules.CROPPED(enclosing(strip.box for strip in cut))
    if missing:
        yield from quality.flaws(page_text)
        yield from (rules.FIELD_UNREADABLE(detail=name) for name in missing)
