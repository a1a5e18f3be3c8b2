"""Keeping ID numbers, account numbers and home addresses out of sight, in text and on the page."""

import re

from kanhe.documents.geometry import Box
from kanhe.documents.transcript import PrintedLine, Transcript

_SECRET_FIELDS = ("id_number", "document_number", "mrz", "account_number")
_ID_CARD = "id_card_front"
# Eighteen characters with a date of birth in them, or the fifteen of the first cards.
_ID_NUMBER = re.compile(
    r"(?<!\d)[1-8]\d{5}[ -]?"
    r"(?:(?:19|20)\d\d[01]\d[0-3]\d[ -]?\d{3}[\dXx]|\d\d[01]\d[0-3]\d{4})(?!\d)"
)


def is_secret(field: str, kind: str) -> bool:
    return field in _SECRET_FIELDS or (kind, field) == (_ID_CARD, "address")


def masked(text: str, field: str = "", kind: str = "") -> str:
    """The value of a field, or any other text, with its secret parts replaced by dots."""
    if is_secret(field, kind):
        return _hide(text)
    public = field in ("registration_number", "qr_registration_number")
    return text if public else _ID_NUMBER.sub(lambda m: _hide(m[0]), text)


def hidden_boxes(transcript: Transcript) -> list[Box]:
    """The boxes to paint over: secret fields, and any line that may hold the same."""
    kind, fields = transcript.document.kind, transcript.document.fields
    secret = [field.box for name, field in fields.items() if is_secret(name, kind)]
    public = [field.box for name, field in fields.items() if not is_secret(name, kind)]
    number = fields["document_number"].value if "document_number" in fields else None

    def may_be_secret(line: PrintedLine) -> bool:
        in_a_field = any(_crosses(line.strip.box, box) for box in public)
        if kind == "business_licence":  # Its own long numbers are public.
            return not in_a_field and bool(_ID_NUMBER.search(line.text))
        if kind == _ID_CARD and not in_a_field and not fields.keys() >= {"address", "id_number"}:
            return True  # What was not read could be in any other line.
        digits = sum(map(str.isdigit, line.text))
        return digits >= 14 or "<<" in line.text or bool(number and number in line.text)

    return secret + [line.strip.box for line in transcript.lines if may_be_secret(line)]


def _crosses(line: Box, field: Box) -> bool:
    """Whether the middle of a line runs through a field."""
    left, top, right, bottom = field
    return top <= (line[1] + line[3]) / 2 <= bottom and line[0] < right and left < line[2]


def _hide(text: str) -> str:
    return text[:2] + "•" * min(len(text) - 4, 14) + text[-2:] if len(text) > 6 else "•" * 6
