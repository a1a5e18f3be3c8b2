"""Stamps and watermarks that say what a document is, or where its picture comes from."""

from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import overlap
from kanhe.documents.kinds import OTHER
from kanhe.documents.reading.page_text import Line, PageText
from kanhe.documents.reading.watermarks import corner_lines, overlaid_lines
from kanhe.documents.values import marks

_MOST_SLANTED = 8
_MARKS = (
    (rules.AI_MARK, marks.AI_MADE),
    (rules.VOID_MARK, marks.VOID),
    (rules.SPECIMEN_MARK, marks.SPECIMEN),
    (rules.RESTRICTED_USE, marks.RESTRICTED),
    (rules.SITE_WATERMARK, marks.SITE),
)
WATERMARKS = frozenset({rules.RESTRICTED_USE.code, rules.SITE_WATERMARK.code})
"""Their `detail` is the watermark's text, in which a policy looks for its names."""


def mark_findings(page_text: PageText, document: Document) -> Iterator[RawFinding]:
    lines = [(line.text, line.strip.box) for line in _candidates(page_text, document)]
    if document.kind != OTHER:
        lines += corner_lines(page_text.pixels)
        lines += (each for each in overlaid_lines(page_text) if not marks.NOTICE.search(each[0]))
    # On a page of no known kind, the other words are as likely to be its own text.
    for rule, pattern in _MARKS[: 1 if document.kind == OTHER else None]:
        if found := [(text, box) for text, box in lines if pattern.search(text)]:
            # A watermark that limits the use may wrap, with the platform's name in the next line.
            wording = {rules.RESTRICTED_USE: lines, rules.SITE_WATERMARK: found}.get(rule, [])
            yield rule(found[0][1], "".join(text for text, _ in wording))
    for name in ("name", "representative"):
        field = document.legible(name)
        if field and (
            marks.PLACEHOLDER_PERSON.match(field.value)
            or marks.PLACEHOLDER_NAME.search(field.value)
        ):
            yield rules.PLACEHOLDER_NAME(field.box)


def _candidates(page_text: PageText, document: Document) -> list[Line]:
    """The lines that are neither the form's small print nor the text of a value."""
    values = [
        strip
        for name in ("address", "scope", "permitted_items", "name")
        if (field := document.fields.get(name))
        for strip in field.strips
    ]

    def is_print(line: Line) -> bool:
        if line.height > 1.5 * page_text.usual_height:
            return False
        in_value = any(overlap(each.box, line.strip.box) > 0.8 for each in values)
        # The scope is no value if it was left out, but its rows still hold words such as 模板.
        wrapped = marks.is_mark(line.text) and not page_text.is_mark(line)
        return in_value or wrapped or bool(marks.NOTICE.search(line.text))

    level = [line for line in page_text.skimmed if not is_print(line)]
    slanted = sorted(page_text.slanted, key=lambda line: -line.strip.width * line.height)
    return level + slanted[:_MOST_SLANTED]
