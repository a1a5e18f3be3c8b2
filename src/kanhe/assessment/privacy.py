"""Keeping ID numbers, account numbers and home addresses out of sight, in text and on the page."""

import re

from kanhe.documents.geometry import Box
from kanhe.documents.transcript import PrintedLine, Transcript

_PRIVATE_FIELDS = ("id_number", "document_number", "mrz", "account_number")
_ID_CARD = "id_card_front"
# Eighteen characters with a date of birth in them, or the fifteen of the first cards.
_ID_NUMBER = re.compile(
    r"(?<!\d)[1-8]\d{5}[ -]?"
    r"(?:(?:19|20)\d\d[01]\d[0-3]\d[ -]?\d{3}[\dXx]|\d\d[01]\d[0-3]\d{4})(?!\d)"
)


def is_private(field: str, kind: str) -> bool:
    return field in _PRIVATE_FIELDS or (kind, field) == (_ID_CARD, "address")


def masked(text: str, field: str = "", kind: str = "") -> str:
    """The value of a field, or any other text, with its private parts replaced by dots."""
    if is_private(field, kind):
        return _hide(text)
    return text if field == "registration_number" else _ID_NUMBER.sub(lambda m: _hide(m[0]), text)


def private_boxes(transcript: Transcript) -> list[Box]:
    """The boxes to paint over: private fields, and any line that may hold the same."""
    kind, fields = transcript.document.kind, transcript.document.fields
    private = [field.box for name, field in fields.items() if is_private(name, kind)]
    public = [field.box for name, field in fields.items() if not is_private(name, kind)]
    number = fields["document_number"].value if "document_number" in fields else None

    def may_be_private(line: PrintedLine) -> bool:
        in_a_field = any(_crosses(line.strip.box, box) for box in public)
        if kind == "business_licence":  # Its own long numbers are public.
            return not in_a_field and bool(_ID_NUMBER.search(line.text))
        if kind == _ID_CARD and not in_a_field and not fields.keys() >= {"address", "id_number"}:
            return True  # What was not read could be in any other line.
        digits = sum(map(str.isdigit, line.text))
        return digits >= 14 or "<<" in line.text or bool(number and number in line.text)

    return private + [line.strip.box for line in transcript.lines if may_be_private(line)]


def _crosses(line: Box, field: Box) -> bool:
    """Whether the middle of a line runs through a field."""
    left, top, right, bottom = field
    return top <= (line[1] + line[3]) / 2 <= bottom and line[0] < right and left < line[2]


def _hide(text: str) -> str:
    return text[:2] + "•" * min(len(text) - 4, 14) + text[-2:] if len(text) > 6 else "•" * 6
