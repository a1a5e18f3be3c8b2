"""Reading a long value in small print, whose rows the first detection may merge or miss."""

import re

from kanhe.documents.document import CERTAIN, Field, Fields
from kanhe.documents.geometry import Strip, overlap
from kanhe.documents.ocr.detection import detect_within
from kanhe.documents.ocr.views import colourless
from kanhe.documents.reading.page_text import Line, PageText, Passage
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import read_running_text


def read_long_text(
    page_text: PageText, heading: re.Pattern[str], labels: re.Pattern[str], others: Fields
) -> Field | None:
    """If the first reading is doubtful or incomplete, it looks closer, with seals faded."""
    if not (label := next(page_text.find(heading), None)):
        return None
    passage = paragraph(page_text, heading, labels, others.values(), long=True)
    field, missed = read_running_text(passage), _missed(page_text, passage, others)
    if not passage or (field and field.confidence >= CERTAIN and not missed):
        return field
    pixels = colourless(page_text.pixels)
    region = _around(page_text, [label.line, *(each.line for each in passage), *missed])
    closer = PageText(pixels, detect_within(pixels, region))
    start = min(each.line.left for each in passage)
    closer.skimmed += [
        line
        for line in closer.lines
        if line.left < start - line.height or line.strip.width < 9 * line.height
    ]
    closer.skimmed += [line for line in closer.lines[:3] if line not in closer.skimmed]
    again = read_running_text(paragraph(closer, heading, labels, others.values(), long=True))
    return max(filter(None, (field, again)), key=_well_read, default=None)


def _missed(page_text: PageText, passage: Passage, others: Fields) -> list[Line]:
    """The lines in and just below the paragraph that are part of no value."""
    if not passage:
        return []
    left, top, right, bottom = passage.box
    reach = (left, top, right + (right - left), bottom + round(passage[0].line.height))
    used = [each.line for each in passage]
    return [
        line
        for line in page_text.lines
        if line not in used
        and line.strip.width > 3 * line.height
        and overlap(line.strip.box, reach) > 0.5
        and not any(overlap(line.strip.box, each.box) > 0.3 for each in others.values())
    ]


def _around(page_text: PageText, lines: list[Line]) -> Strip:
    height = page_text.usual_height
    left, right = min(each.left for each in lines), max(each.right for each in lines)
    top, bottom = min(each.middle for each in lines), max(each.middle for each in lines)
    centre = page_text.frame.at((left + right + 2 * height) / 2, (top + bottom + 2 * height) / 2)
    return Strip(*centre, right - left + 4 * height, bottom - top + 4 * height, page_text.angle)


def _well_read(field: Field) -> float:
    """Roughly how many of its characters are right. Pieces that were read twice count once."""
    pieces = {field.value[at : at + 3] for at in range(len(field.value))}
    return len(pieces) * (0.5 + field.confidence / 2)
