"""What was read from a file, without its pixels: all that the checks and the features need."""

import math
from collections.abc import Iterator

import msgspec

from kanhe.documents.document import Document
from kanhe.documents.geometry import Strip, enclosing
from kanhe.documents.loading.page import Origin
from kanhe.documents.ocr.recognition import text_of
from kanhe.documents.picture_hash import picture_hash
from kanhe.documents.reader import PageReading
from kanhe.documents.reading.page_text import Line
from kanhe.documents.same_photo import Signature, signature_of


class PrintedLine(msgspec.Struct, frozen=True, array_like=True):
    strip: Strip
    text: str
    """Empty if the line was not worth reading."""
    confidences: tuple[float, ...]
    positions: tuple[float, ...]
    """Where each character is, as a fraction of the line's width."""


class Transcript(msgspec.Struct, frozen=True):
    """One document of a file."""

    page: int
    turns: int
    """How many quarter turns anticlockwise made the page upright."""
    size: tuple[int, int]
    """Width and height of the upright page, in the pixels of its boxes."""
    scale: float
    """How many pixels of the file correspond to one pixel of `size`, along each side."""
    origin: Origin
    picture_hash: bytes
    angle: float
    lines: tuple[PrintedLine, ...]
    document: Document
    signature: Signature | None = None
    """For recognising the same photograph. It has been measured only on business licences."""
    corner: tuple[int, int] = (0, 0)
    """Where the part of the page that the signature describes begins."""


def transcripts(reading: PageReading) -> Iterator[Transcript]:
    page, page_text, documents, (left, top, right, bottom) = reading
    height, width = page.pixels.shape[:2]
    hashed = picture_hash(pixels := page.pixels[top:bottom, left:right])

    def printed(line: Line) -> PrintedLine:
        glyphs = line.glyphs if line in page_text.skimmed else []
        text = text_of(glyphs)
        strip = Strip(*map(float, line.strip))
        confidences = tuple(glyph.confidence for glyph in glyphs)
        return PrintedLine(strip, text, confidences, tuple(glyph.position for glyph in glyphs))

    def owner(line: Line) -> Document:
        return min(documents, key=lambda each: _distance(line.strip, each))

    for document in documents:
        lines = tuple(printed(line) for line in page_text.lines if owner(line) is document)
        shape = (page.number, page.turns, (width, height), page.scale)
        signature = signature_of(pixels) if document.kind == "business_licence" else None
        yield Transcript(
            *shape, page.origin, hashed, page_text.angle, lines, document, signature, (left, top)
        )


def _distance(strip: Strip, document: Document) -> float:
    if not document.fields:
        return math.inf
    left, top, right, bottom = enclosing(field.box for field in document.fields.values())
    return math.hypot(
        max(left - strip.x, strip.x - right, 0), max(top - strip.y, strip.y - bottom, 0)
    )
