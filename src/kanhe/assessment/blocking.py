"""Recognising a blocked document from keyed hashes alone."""

from collections.abc import Callable
from typing import Self

import msgspec

from kanhe.assessment import rules
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.findings import Rule


class HashedDocument(msgspec.Struct, frozen=True):
    """A `Fingerprint` with a keyed hash in place of each value. It is stored, as JSON.

    The picture is left out: a keyed hash of it would not show how near another picture is, and
    honest licences of one layout look alike.
    """

    kind: str
    content: bytes
    numbers: dict[str, bytes]
    details: dict[str, bytes]
    marks: frozenset[bytes]
    """Documents that match share at least one."""

    @classmethod
    def of(cls, document: Fingerprint, keyed_hash: Callable[[str], bytes]) -> Self:
        def hashed(values: dict[str, str]) -> dict[str, bytes]:
            return {name: keyed_hash(f"{name}/{value}") for name, value in values.items()}

        return cls(
            document.kind,
            keyed_hash(document.content),
            hashed(document.numbers),
            hashed(document.details),
            frozenset(map(keyed_hash, (document.content, *document.text_marks()))),
        )

    @property
    def has_text(self) -> bool:
        """Whether enough was read to recognise it in another file."""
        return len(self.marks) > 1

    def match(self, other: Self) -> Rule | None:
        """The rule that applies if one of the two is blocked, or None."""
        if self.content == other.content:
            return rules.DOCUMENT_BLOCKED
        if self.kind != other.kind or self.marks.isdisjoint(other.marks):
            return None
        own, others = self.numbers | self.details, other.numbers | other.details
        agreed = {name for name, value in own.items() if others.get(name) == value}
        differing = len(own.keys() & others.keys()) - len(agreed)
        same_number = not agreed.isdisjoint(self.numbers)
        if not differing and (same_number or "name" in agreed):
            return rules.DOCUMENT_BLOCKED
        # It may be a misreading, a new edit, or the genuine document from which a forgery was made.
        alike = len(agreed) > 1 if same_number else "name" in agreed and len(agreed) > 2
        return rules.DOCUMENT_LIKE_BLOCKED if alike and differing == 1 else None
