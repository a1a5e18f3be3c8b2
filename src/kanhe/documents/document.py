"""A document as it was read."""

import datetime

import msgspec

from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Box, Strip

LEGIBLE = 0.6
"""Every character of a field must reach this confidence for the field to be reported."""
CERTAIN = 0.9
"""Every character must reach this confidence for the field to count against the merchant."""
INDEFINITE = "indefinite"
"""The value of `valid_until` for a document that never expires."""


class Field(msgspec.Struct, frozen=True):
    value: str
    box: Box
    confidences: tuple[float, ...]
    """For a name or a code, one for each character."""
    pinyin: bool = False
    """Whether a name in Latin letters is known to spell a Chinese one by the mainland's rules."""
    strips: tuple[Strip, ...] = ()
    """Where its text is, piece by piece, so that it can be read again."""
    confirmed: bool = False
    """Whether a second reading has ruled out the value that it is compared with."""

    @property
    def confidence(self) -> float:
        """That of its least sure character."""
        return min(self.confidences)

    @property
    def legible(self) -> bool:
        return self.confidence >= LEGIBLE

    @property
    def certain(self) -> bool:
        return self.confidence >= CERTAIN

    @property
    def date(self) -> datetime.date:
        """The value as a date. An indefinite term gives `datetime.date.max`."""
        indefinite = self.value == INDEFINITE
        return datetime.date.max if indefinite else datetime.date.fromisoformat(self.value)


Fields = dict[str, Field]
_NUMBERS = ("credit_code", "registration_number", "id_number", "document_number", "licence_number")


class Document(msgspec.Struct, frozen=True):
    kind: str
    fields: Fields
    findings: tuple[RawFinding, ...] = ()
    """Findings from the picture and the file, which depend on no date or other document."""
    text: tuple[Field, ...] = ()
    """Each line, for a document of no known kind, if `ReadingOptions` asks for it."""
    layout: str = ""
    """Which of its kind's layouts it has, if that could be told."""

    @property
    def numbers(self) -> dict[str, str]:
        """The legible numbers that identify a business, a person or a licence."""
        return {name: field.value for name in _NUMBERS if (field := self.legible(name))}

    def legible(self, name: str) -> Field | None:
        field = self.fields.get(name)
        return field if field and field.legible else None

    def certain(self, name: str) -> Field | None:
        field = self.fields.get(name)
        return field if field and field.certain else None
