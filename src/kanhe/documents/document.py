"""A document as it was read."""

import datetime

import msgspec

from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Box

LEGIBLE = 0.6
"""Every character of a field must reach this confidence for the field to be reported."""
CERTAIN = 0.9
"""And this, for it to count against the merchant."""
INDEFINITE = "indefinite"
"""The end of a term that has none."""


class Field(msgspec.Struct, frozen=True):
    value: str
    box: Box
    confidences: tuple[float, ...]
    """For a name or a code, one for each character."""
    pinyin: bool = False
    """Whether a name in Latin letters is known to spell a Chinese one by the mainland's rules."""

    @property
    def legible(self) -> bool:
        return min(self.confidences) >= LEGIBLE

    @property
    def certain(self) -> bool:
        return min(self.confidences) >= CERTAIN

    @property
    def date(self) -> datetime.date:
        """An indefinite term ends on the last day there is."""
        indefinite = self.value == INDEFINITE
        return datetime.date.max if indefinite else datetime.date.fromisoformat(self.value)


Fields = dict[str, Field]
_NUMBERS = ("credit_code", "registration_number", "id_number", "document_number", "licence_number")


class Document(msgspec.Struct, frozen=True):
    kind: str
    fields: Fields
    findings: tuple[RawFinding, ...] = ()
    """What the picture and the file show, whatever the date and the other documents."""

    @property
    def numbers(self) -> dict[str, str]:
        """Those that identify a business, a person or a licence."""
        return {name: field.value for name in _NUMBERS if (field := self.legible(name))}

    def legible(self, name: str) -> Field | None:
        field = self.fields.get(name)
        return field if field and field.legible else None

    def certain(self, name: str) -> Field | None:
        field = self.fields.get(name)
        return field if field and field.certain else None
