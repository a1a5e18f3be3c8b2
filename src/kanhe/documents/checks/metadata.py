"""Evidence of editing in a file's metadata, and in text that a PDF draws over a scan."""

from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Box, enclosing
from kanhe.documents.loading import Page
from kanhe.documents.reading.page_text import PageText


def metadata_findings(page: Page, page_text: PageText, fields: Fields) -> Iterator[RawFinding]:
    if page.origin.editor:
        yield rules.EDITING_SOFTWARE(detail=page.origin.editor)
    if page.origin.ai_label:
        yield rules.AI_LABEL(detail=page.origin.ai_label)
    if not page.overlays:
        return

    def is_typed(box: Box) -> bool:
        return any(_lies_on(overlay, box) for overlay in page.overlays)

    # An electronic licence is text over a picture of the empty form, so there every field is typed.
    typed = {field.box for field in fields.values() if is_typed(field.box)}
    scanned = {field.box for name, field in fields.items() if not name.startswith("qr_")} - typed
    if typed and scanned:
        yield from map(rules.PDF_FIELD_OVERLAID, sorted(typed))
    elif not typed and 2 * sum(is_typed(line.strip.box) for line in page_text.lines) < len(
        page_text.lines
    ):
        yield rules.PDF_TEXT_OVERLAID(enclosing(page.overlays))


def _lies_on(overlay: Box, box: Box) -> bool:
    """Whether the overlay covers the box. A watermark is far taller, and does not count."""
    width = min(overlay[2], box[2]) - max(overlay[0], box[0])
    height = min(overlay[3], box[3]) - max(overlay[1], box[1])
    tall = overlay[3] - overlay[1]
    narrow = min(overlay[2] - overlay[0], box[2] - box[0])
    return width > 0.5 * narrow and height > 0.5 * tall and tall < 2 * (box[3] - box[1])
