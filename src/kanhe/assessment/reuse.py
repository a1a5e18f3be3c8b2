"""One document, or one business or person, under more than one merchant."""

from collections.abc import Iterator
from typing import Self

import msgspec

from kanhe.assessment import rules
from kanhe.documents.findings import Rule
from kanhe.documents.kinds import OTHER
from kanhe.documents.picture_hash import distance
from kanhe.features.pipeline.extracted import ExtractedDocument

_DETAILS = ("name", "representative", "established", "birth_date", "valid_from", "valid_until")
_BAND, _NEAR_BITS = 4, 16


class Fingerprint(msgspec.Struct, frozen=True):
    """What identifies a document. It goes by the text, which survives resizing and cropping, and
    which differs between licences of one template where the picture hardly does."""

    kind: str
    content: str
    picture: bytes
    numbers: dict[str, str]
    details: dict[str, str]

    @classmethod
    def of(cls, extracted: ExtractedDocument) -> Self:
        transcript, document = extracted.transcript, extracted.transcript.document
        details = {name: field.value for name in _DETAILS if (field := document.legible(name))}
        content = f"{extracted.key}/{extracted.place}"
        return cls(document.kind, content, transcript.picture_hash, document.numbers, details)

    def marks(self) -> Iterator[str]:
        """Any document that could match shares one of these."""
        yield self.content
        yield from self.numbers.values()
        yield from self._pairs()
        for start in range(0, len(self.picture), _BAND):
            yield f"{start}/{self.picture[start : start + _BAND].hex()}"

    def match(self, other: Self) -> Rule | None:
        alike = distance(self.picture, other.picture) <= _NEAR_BITS
        agreed = sum(value == other.details.get(name) for name, value in self.details.items())
        differing = len(self.details.keys() & other.details.keys()) - agreed
        if set(self.numbers.values()) & set(other.numbers.values()):
            same = self.kind == other.kind and (alike or differing < max(1, agreed))
            return rules.DOCUMENT_REUSED if same else rules.NUMBER_REUSED
        described = self.kind == other.kind and not set(self._pairs()).isdisjoint(other._pairs())
        # With no number in common, it takes more: the number may have been misread, or edited.
        if self.numbers.keys() & other.numbers.keys():
            return (
                rules.DOCUMENT_REUSED
                if described and (alike or (agreed > 2 and not differing))
                else None
            )
        if self.kind != OTHER and (described or self.content == other.content):
            return rules.DOCUMENT_REUSED
        if not alike or differing > agreed or "id_card_back" in (self.kind, other.kind):
            return None
        # If too little was read to bear the picture out, it may be a blank form or a template.
        return rules.DOCUMENT_REUSED if agreed > 1 and not differing else rules.FILE_REUSED

    def _pairs(self) -> Iterator[str]:
        """A name with a date is one business or one person. A company's name is so by itself."""
        details = self.details
        date = details.get("established") or details.get("birth_date")
        if self.kind == "business_licence" and details.get("name", "").endswith("公司"):
            yield from [details["name"]] * (len(details["name"]) > 7)
        for name in ("name", "representative"):
            if date and name in details:
                yield f"{details[name]}/{date}"
