"""What the file, apart from its picture, says about editing."""

from collections.abc import Iterator

from kanhe.documents.document import Fields
from kanhe.documents.findings import Rule, Sign
from kanhe.documents.geometry import Box, enclosing
from kanhe.documents.loading import Page
from kanhe.documents.reading.page_text import Sheet

EDITING_SOFTWARE = Rule(
    "editing_software",
    "low",
    "The file was saved by {}. Honest merchants also use editors, to crop or add a watermark.",
    "文件曾由 {} 保存。正常商户也会用此类软件裁剪或加水印。",
)
FIELD_OVERLAID = Rule(
    "pdf_field_overlaid",
    "high",
    "A field is PDF text laid over a scan, while the other fields are part of the scan.",
    "某字段是叠加在扫描件上的 PDF 文字，而其他字段属于扫描件本身。",
)
TEXT_OVERLAID = Rule(
    "pdf_text_overlaid",
    "low",
    "PDF text is laid over a scan, outside the fields that were read.",
    "扫描件上叠加了 PDF 文字，位于已识别字段之外。",
)


def file_signs(page: Page, sheet: Sheet, fields: Fields) -> Iterator[Sign]:
    if page.origin.editor:
        yield EDITING_SOFTWARE(detail=page.origin.editor)
    if not page.overlays:
        return

    def is_typed(box: Box) -> bool:
        return any(_lies_on(overlay, box) for overlay in page.overlays)

    # An electronic licence is text over a picture of the empty form, so there every field is typed.
    typed = {field.box for field in fields.values() if is_typed(field.box)}
    scanned = {field.box for name, field in fields.items() if not name.startswith("qr_")} - typed
    if typed and scanned:
        yield from map(FIELD_OVERLAID, sorted(typed))
    elif not typed and 2 * sum(is_typed(line.strip.box) for line in sheet.lines) < len(sheet.lines):
        yield TEXT_OVERLAID(enclosing(page.overlays))


def _lies_on(overlay: Box, box: Box) -> bool:
    """A watermark is far taller than a field, and does not count."""
    width = min(overlay[2], box[2]) - max(overlay[0], box[0])
    height = min(overlay[3], box[3]) - max(overlay[1], box[1])
    tall = overlay[3] - overlay[1]
    narrow = min(overlay[2] - overlay[0], box[2] - box[0])
    return width > 0.5 * narrow and height > 0.5 * tall and tall < 2 * (box[3] - box[1])
