"""Detecting that several merchants submitted the same document, business or person."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import msgspec

from kanhe.assessment import rules
from kanhe.assessment.builder import PlatformFindings
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.kinds import OTHER
from kanhe.documents.picture_hash import distance
from kanhe.features.pipeline.extracted import ExtractedDocument

_DETAILS = ("name", "representative", "established", "birth_date", "valid_from", "valid_until")
_BAND, _NEAR_BITS = 4, 16
_STRONGEST_FIRST = (rules.DOCUMENT_REUSED, rules.NUMBER_REUSED, rules.FILE_REUSED)

CANDIDATES_A_MARK = 10
"""The most submissions that an index returns for one mark.

A fraud ring may have thousands, and every licence of one template can share a mark.
"""


class Fingerprint(msgspec.Struct, frozen=True):
    """What identifies a document.

    It relies mainly on the text, which survives resizing and cropping. Licences printed from one
    template have different text, but nearly the same picture hash.
    """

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
        """Keys for looking up the documents that might match: candidates share at least one."""
        yield self.content
        yield from self.text_marks()
        for start in range(0, len(self.picture), _BAND):
            yield f"{start}/{self.picture[start : start + _BAND].hex()}"

    def text_marks(self) -> Iterator[str]:
        """The marks that come from what was read."""
        yield from self.numbers.values()
        yield from self._pairs()

    def match(self, other: Self) -> Rule | None:
        """The rule that applies if two merchants submitted these two documents, or None."""
        alike = distance(self.picture, other.picture) <= _NEAR_BITS
        agreed = sum(value == other.details.get(name) for name, value in self.details.items())
        differing = len(self.details.keys() & other.details.keys()) - agreed
        if set(self.numbers.values()) & set(other.numbers.values()):
            same = self.kind == other.kind and (alike or differing < max(1, agreed))
            return rules.DOCUMENT_REUSED if same else rules.NUMBER_REUSED
        described = self.kind == other.kind and not set(self._pairs()).isdisjoint(other._pairs())
        # The numbers differ. One may be misread or edited, so other evidence can still match.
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
        # Without text that confirms the similar picture, it may be a blank form or a template.
        return rules.DOCUMENT_REUSED if agreed > 1 and not differing else rules.FILE_REUSED

    def _pairs(self) -> Iterator[str]:
        """Keys that identify a business or person: a name with a date, or a long company name."""
        details = self.details
        date = details.get("established") or details.get("birth_date")
        if self.kind == "business_licence" and details.get("name", "").endswith("公司"):
            yield from [details["name"]] * (len(details["name"]) > 7)
        for name in ("name", "representative"):
            if date and name in details:
                yield f"{details[name]}/{date}"


class Earlier(NamedTuple):
    """A submission of another merchant."""

    id: str
    documents: Sequence[Fingerprint]


class Reuse(NamedTuple):
    findings: PlatformFindings
    links: dict[str, str]
    """The code of a finding, by the id of each submission that matched."""


def find_reuse(
    documents: Sequence[Fingerprint], candidates: Callable[[Fingerprint], Iterable[Earlier]]
) -> Reuse:
    """Give each document its strongest finding, which names the first submission that has it.

    `candidates` asks an index for the submissions that share a mark with a document, and gives the
    oldest first. The index only finds them. Comparing fingerprints decides.
    """
    findings, links = list[list[RawFinding]](), dict[str, str]()
    for document in documents:
        found = [
            (rule.code, earlier.id, _STRONGEST_FIRST.index(rule))
            for earlier in candidates(document)
            for other in earlier.documents
            if (rule := document.match(other))
        ]
        found.sort(key=lambda each: each[2])
        findings.append([RawFinding(code, None, other, other) for code, other, _ in found[:1]])
        for code, earlier_id, _ in found:
            links.setdefault(earlier_id, code)
    return Reuse(PlatformFindings(findings), links)
