"""What kanhe's reader finds on a source. It is kept in KANHE_HOME, as this is the slow part."""

import re

import msgspec
import numpy as np

from kanhe._base.paths import home
from kanhe.documents.geometry import Box, Strip, cut, overlap
from kanhe.documents.loading import load_pages
from kanhe.documents.ocr.recognition import read
from kanhe.documents.reader import read_page


class Line(msgspec.Struct):
    strip: Strip
    text: str
    positions: list[float]
    """Where each character is, as a fraction of the line's width."""
    confidence: float


class Reading(msgspec.Struct):
    """In the pixels of the file, after it is turned anticlockwise by `turns` quarters."""

    turns: int
    lines: list[Line]
    fields: dict[str, tuple[str, Box]]


def reading_of(source):
    path = home() / "cache" / "forger" / f"{source.kind}-{source.path.stem}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(_read(source.path)))
    return msgspec.json.decode(path.read_bytes(), type=Reading)


def _read(path):
    # The file is read before it is blanked, to learn where the painted values are.
    readings = read_page(next(load_pages(path.read_bytes())))
    page, page_text, documents, _ = max(readings, key=lambda each: len(each.documents[0].fields))
    fields, lines = documents[0].fields, []
    for line in page_text.lines:
        glyphs = line.glyphs if line.is_read else []
        in_field = any(overlap(field.box, line.strip.box) > 0.2 for field in fields.values())
        if in_field or (glyphs and re.search(r"\d年", line.text)):
            # The reader's first reading is squeezed, which merges digits.
            glyphs = [g for g in read(cut(page.pixels, line.strip), 1.2) if g.character.strip()]
        lines.append(
            Line(
                Strip(*(float(v * page.scale) for v in line.strip[:4]), float(line.strip.angle)),
                "".join(glyph.character for glyph in glyphs),
                [float(glyph.position) for glyph in glyphs],
                float(np.mean([glyph.confidence for glyph in glyphs] or 0)),
            )
        )
    boxed = {
        name: (field.value, tuple(round(v * page.scale) for v in field.box))
        for name, field in fields.items()
    }
    return Reading(page.turns, lines, boxed)
