"""Values that wrap over several rows, such as an address or a business scope."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kanhe.documents.document import Field
from kanhe.documents.geometry import Strip
from kanhe.documents.reading.page_text import FULL_ROW, Line, PageText, Passage, Span

_ROW_GAP = 1.95  # In line heights. Rows that are further apart are not one paragraph.


class _Row(NamedTuple):
    spans: list[Span]
    left: float
    right: float
    middle: float


def paragraph(
    page_text: PageText,
    heading: re.Pattern[str],
    labels: re.Pattern[str],
    others: Iterable[Field | None] = (),
    *,
    long: bool = False,
) -> Passage:
    """All the rows of the value beside `heading`. No line is read that has not been read before.

    It holds nothing of the `others`, and nothing that has one of the `labels`. The rows of a `long`
    value may be indented, or end early.
    """
    taken = [strip for field in others if field for strip in field.strips]
    for label in page_text.find(heading):
        if first := _first_span(page_text, label, labels, taken):
            return _grown(page_text, label, first, labels, taken, long)
    return Passage()


def _first_span(
    page_text: PageText, label: Span, labels: re.Pattern[str], taken: Sequence[Strip]
) -> Span | None:
    if len(label.line.text) - label.end > 1:
        return next(iter(page_text.run_on(label.line.span(label.end), labels)), None)
    beside = page_text.beside(label.line, gap=7, drift=1.1)
    return next((each.whole() for each in beside if _is_free(page_text, each, labels, taken)), None)


def _grown(
    page_text: PageText,
    label: Span,
    first: Span,
    labels: re.Pattern[str],
    taken: Sequence[Strip],
    long: bool,
) -> Passage:
    rows = _rows(page_text, first, labels, taken)
    start = end = next(n for n, row in enumerate(rows) if first in row.spans)
    height, left = _height(rows[start]), rows[start].left
    others = [each.line for each in page_text.find(labels) if each.line.right < left + height]
    others = [each for each in others if abs(each.middle - label.line.middle) > 0.6 * each.height]

    def wraps(upper: _Row, lower: _Row, new: _Row) -> bool:
        size = min(_height(upper), _height(lower))
        if not 0.6 * height < _height(new) < 1.6 * height and new.right - new.left > 3 * size:
            return False
        close = lower.middle - upper.middle < _ROW_GAP * max(size, 0.8 * height)
        tight = lower.middle - upper.middle < 1.4 * size
        full = upper.right - upper.left > max(FULL_ROW * height, 0.85 * (lower.right - lower.left))
        aligned = abs(new.left - left) < (3 if long else 1.3) * height
        # A shadow or a stamp may hide the start of a row from detection.
        aligned |= long and tight and abs(new.right - rows[start].right) < 2 * height
        line = new.spans[0].line
        labelled = any(line in page_text.beside(each, gap=7, drift=0.3) for each in others)
        return close and aligned and not labelled and (full or (long and new is lower and tight))

    while start and wraps(rows[start - 1], rows[start], rows[start - 1]):
        start -= 1
    kept = rows[start : end + 1]
    for row in rows[end + 1 :]:  # A row that does not fit may be a stamp between two that do.
        kept += [row] * wraps(kept[-1], row, row)
    return Passage(span for row in kept for span in _from(page_text, row, left))


def _from(page_text: PageText, row: _Row, left: float) -> list[Span]:
    """The row's pieces, of which the first reaches back to the paragraph's left edge."""
    first, gap = row.spans[0].strip, row.left - left
    if gap < 3 * first.height:
        return row.spans
    return [page_text.line_at(first.part(-gap / first.width, 1)).whole(), *row.spans[1:]]


def _rows(
    page_text: PageText, first: Span, labels: re.Pattern[str], taken: Sequence[Strip]
) -> list[_Row]:
    """The rows of text in the column that `first` begins, from the top down."""
    frame = first.strip
    left = page_text.frame.locate(*frame.at(-frame.width / 2))[0]
    column = [
        each.line.left
        for each in page_text.find(labels)
        if each.start == 0 and each.line.middle < first.line.middle + 3 * frame.height
    ]
    right = min(
        (each for each in column if each > first.line.right - frame.height), default=math.inf
    )
    free = {
        line: first if line is first.line else line.whole()
        for line in sorted(page_text.lines, key=lambda line: line.left)
        if line is first.line
        or (
            left - 3 * frame.height < line.left < right - frame.height
            and line.right > left + frame.height
            and _is_free(page_text, line, labels, taken)
        )
    }
    rows = []
    while free:
        spans = [free.pop(next(iter(free)))]
        while following := list(_following(page_text, spans[-1].line, free)):
            spans.append(free.pop(following[0]))
        begin, end = spans[0].strip, spans[-1].strip
        x, y = page_text.frame.locate(*begin.at(-begin.width / 2))
        rows.append(_Row(spans, x, page_text.frame.locate(*end.at(end.width / 2))[0], y))
    return sorted(rows, key=lambda row: row.middle)


def _following(page_text: PageText, line: Line, free: dict[Line, Span]) -> Iterator[Line]:
    for other in page_text.beside(line, gap=3, drift=0.4):
        if other in free and other.height < 1.45 * line.height:
            yield other


def _is_free(
    page_text: PageText, line: Line, labels: re.Pattern[str], taken: Sequence[Strip]
) -> bool:
    for strip in taken:
        along, across = line.strip.locate(strip.x, strip.y)
        if abs(along) < line.strip.width / 2 and abs(across) < 0.3 * line.height:
            return False
    return not line.is_read or bool(
        line.text and not (labels.match(line.text) or page_text.is_mark(line))
    )


def _height(row: _Row) -> float:
    return max(row.spans, key=lambda span: span.line.strip.width).line.height
