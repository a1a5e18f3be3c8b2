"""Keeping ID numbers, account numbers and home addresses out of sight, in text and on the page."""

import re

from kanhe.documents.geometry import Box
from kanhe.documents.transcript import Transcript

_SECRET_FIELDS = ("id_number", "document_number", "mrz", "account_number")
# Eighteen characters with a date of birth in them, or the fifteen of the first cards.
_ID_NUMBER = re.compile(
    r"(?<!\d)[1-8]\d{5}[ -]?"
    r"(?:(?:19|20)\d\d[01]\d[0-3]\d[ -]?\d{3}[\dXx]|\d\d[01]\d[0-3]\d{4})(?!\d)"
)


def is_secret(field: str, kind: str) -> bool:
    """The address on a licence is public, and the one on an ID card is a home."""
    return field in _SECRET_FIELDS or (kind, field) == ("id_card_front", "address")


def masked(text: str, field: str = "", kind: str = "") -> str:
    if is_secret(field, kind):
        return _hide(text)
    public = field in ("registration_number", "qr_registration_number")
    return text if public else _ID_NUMBER.sub(lambda m: _hide(m[0]), text)


def hidden_boxes(transcript: Transcript) -> list[Box]:
    """The boxes to paint over: secret fields, and any line that looks like an ID number."""
    fields, kind = transcript.document.fields, transcript.document.kind
    boxes = [field.box for name, field in fields.items() if is_secret(name, kind)]
    if kind == "business_licence":
        return boxes
    number = fields["document_number"].value if "document_number" in fields else None
    return boxes + [
        line.strip.box
        for line in transcript.lines
        if sum(map(str.isdigit, line.text)) >= 14
        or "<<" in line.text
        or (number and number in line.text)
    ]


def _hide(text: str) -> str:
    return text[:2] + "•" * min(len(text) - 4, 14) + text[-2:] if len(text) > 6 else "•" * 6
