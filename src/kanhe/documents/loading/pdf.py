"""PDFs, through PDFium. Scripts and attachments are never opened."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kanhe._base.errors import InputError
from kanhe.documents.geometry import Box, enclosing
from kanhe.documents.limits import MAX_PAGES, MAX_PIXELS
from kanhe.documents.loading import refusals
from kanhe.documents.loading.ai_labels import ai_label, pdf_metadata
from kanhe.documents.loading.page import Origin, Page, editor_named, is_long, working_side
from kanhe.documents.loading.pdf_fonts import supply_chinese_font

_Bounds = tuple[float, float, float, float]
_VECTOR_SIDE = 2000
_SCAN_SHARE = 0.15  # Of the page: a picture this large may be the document itself.


def pdf_pages(data: bytes) -> Iterator[Page]:
    supply_chinese_font()
    try:
        with pdfium.PdfDocument(data) as document:
            if len(document) > MAX_PAGES:
                raise InputError(refusals.TOO_MANY_PAGES.fill(len(document)))
            document.init_forms()
            origin = _origin(document, data)
            for index, page in enumerate(document):
                yield _render(page, index + 1, origin)
                page.close()
    except (pdfium.PdfiumError, ValueError) as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(refusals.PASSWORD) from None
        raise InputError(refusals.DAMAGED_PDF) from None


def _origin(document: Any, data: bytes) -> Origin:
    entries = {}
    for key in ("Creator", "Producer", "AIGC", "Keywords", "Subject"):
        with contextlib.suppress(UnicodeError):
            entries[key] = document.get_metadata_value(key)
    editor = editor_named(entries.get("Creator"), entries.get("Producer"))
    return Origin("PDF", editor, ai_label=ai_label(b"", [*entries.items(), *pdf_metadata(data)]))


def _render(page: Any, number: int, origin: Origin) -> Page:
    width, height = page.get_size()
    scans: list[_Bounds] = []
    overlays: list[_Bounds] = []
    densities = []
    for item, bounds in _objects(page):  # In the order in which they are painted.
        area = (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            if (pixels := math.prod(item.get_px_size())) > MAX_PIXELS:
                raise InputError(refusals.TOO_MANY_PIXELS)
            if area >= _SCAN_SHARE * width * height:
                scans.append(bounds)
                # A JPEG keeps its own metadata inside a PDF. A small picture may be only a logo.
                label = origin.ai_label or ai_label(bytes(item.get_data()))
                origin = msgspec.structs.replace(origin, ai_label=label)
                densities.append(math.sqrt(pixels / area))
                overlays = [text for text in overlays if not _within(text, bounds)]
        elif raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            overlays += [bounds] if any(_within(bounds, scan) for scan in scans) else []
    overlays += [note for note in _typed_notes(page) if any(_within(note, scan) for scan in scans)]
    # A plain scan is drawn at its own resolution, so that its pixels are not resampled.
    side = max(densities, default=0) * max(width, height)
    if len(scans) != 1 or overlays or side < 400:
        stretch = max(width / height, height / width) / 2 if is_long(width, height) else 1
        side = max(side, _VECTOR_SIDE * stretch)
    scale = (min(round(side), working_side(width, height)) - 0.01) / max(width, height)
    bitmap = page.render(scale=scale, rev_byteorder=True, force_bitmap_format=raw.FPDFBitmap_BGR)
    to_pixels = bitmap.get_posconv(page).to_bitmap

    def box(bounds: _Bounds) -> Box:
        return enclosing(
            (*corner, *corner) for corner in (to_pixels(*bounds[:2]), to_pixels(*bounds[2:]))
        )

    return Page(number, np.array(bitmap.to_numpy()), origin, overlays=tuple(map(box, overlays)))


def _objects(page: Any) -> Iterator[tuple[Any, _Bounds]]:
    for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT]):
        bounds, container = item.get_bounds(), item.container
        while container is not None:
            bounds, container = container.get_matrix().on_rect(*bounds), container.container
        yield item, bounds


def _typed_notes(page: Any) -> Iterator[_Bounds]:
    """Text added with a viewer's typewriter tool."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, rectangle = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        typed = raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT
        if typed and raw.FPDFAnnot_GetRect(note, rectangle):
            yield rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        raw.FPDFPage_CloseAnnot(note)


def _within(inner: _Bounds, outer: _Bounds) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]
