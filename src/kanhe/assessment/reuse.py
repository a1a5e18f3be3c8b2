"""Detecting that several merchants submitted the same document, business or person."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import msgspec

from kanhe.assessment import rules
from kanhe.assessment.builder import PlatformFindings
from kanhe.assessment.photo_edits import Photo
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.geometry import Box
from kanhe.documents.kinds import OTHER
from kanhe.documents.picture_hash import distance
from kanhe.documents.same_photo import hash_distance
from kanhe.features.pipeline.extracted import ExtractedDocument

_DETAILS = ("name", "representative", "established", "birth_date", "valid_from", "valid_until")
_BAND, _NEAR_BITS = 4, 16
_STRONGEST_FIRST = (rules.DOCUMENT_REUSED, rules.NUMBER_REUSED, rules.FILE_REUSED)
_PHOTOS_COMPARED = 5  # Comparing is slow, and the fakes from one blank are all near each other.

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
    photo: Photo | None = None
    """Only a business licence has one, and not if kanhe 0.1 stored it."""

    @classmethod
    def of(cls, extracted: ExtractedDocument) -> Self:
        transcript, document = extracted.transcript, extracted.transcript.document
        details = {name: field.value for name in _DETAILS if (field := document.legible(name))}
        content = f"{extracted.key}/{extracted.place}"
        picture, photo = transcript.picture_hash, Photo.of(transcript)
        return cls(document.kind, content, picture, document.numbers, details, photo)

    def marks(self) -> set[str]:
        """The keys to store in an index."""
        return {*self._exact_marks(), *(self.photo.signature.marks() if self.photo else ())}

    def query_marks(self) -> set[str]:
        """The keys to look up. A document that might match has one of them among its `marks`."""
        return {*self._exact_marks(), *(self.photo.signature.query_marks() if self.photo else ())}

    def _exact_marks(self) -> Iterator[str]:
        yield self.content
        yield from self.text_marks()
        for start in range(0, len(self.picture), _BAND):
            yield f"{start}/{self.picture[start : start + _BAND].hex()}"

    def text_marks(self) -> Iterator[str]:
        """The marks that come from what was read."""
        yield from self.numbers.values()
        yield from self._pairs()

    def match(self, other: Self) -> Rule | None:
        """The rule that applies, by their text, if two merchants submitted these two documents."""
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

    A document also gets a finding for each place where its text differs from that on the same
    photograph. `candidates` asks an index for the submissions that have one of a document's
    `query_marks`, and gives the oldest first. The index only finds them. Comparing decides.
    """
    findings, links = list[list[RawFinding]](), dict[str, str]()
    for document in documents:
        others = [(each.id, other) for each in candidates(document) for other in each.documents]
        edits = _edits(document, [other for _, other in others])
        edited = [(others[place][0], boxes) for place, boxes in edits.items() if boxes]
        found = []
        for place, (name, other) in enumerate(others):
            # The same photograph is the same document, however little of it could be read.
            rule = rules.DOCUMENT_REUSED if edits.get(place) == [] else document.match(other)
            if rule and not (edited and rule is rules.FILE_REUSED):
                found.append((name, rule))
        found.sort(key=lambda each: _STRONGEST_FIRST.index(each[1]))
        own = [RawFinding(rule.code, None, name, name) for name, rule in found[:1]]
        for name, boxes in edited[:1]:
            own += (RawFinding(rules.PHOTO_REUSED.code, box, name, name) for box in boxes)
        findings.append(own)
        for name, rule in (*((name, rules.PHOTO_REUSED) for name, _ in edited), *found):
            links.setdefault(name, rule.code)
    return Reuse(PlatformFindings(findings), links)


def _edits(document: Fingerprint, others: Sequence[Fingerprint]) -> dict[int, list[Box]]:
    """Where the text differs, by the place in `others` of each that is the same photograph."""
    if not (photo := document.photo):
        return {}
    photos = {place: other.photo for place, other in enumerate(others) if other.photo}
    nearest = sorted(
        (apart, place)
        for place, other in photos.items()
        if (apart := hash_distance(photo.signature, other.signature)) is not None
    )
    return {
        place: boxes
        for place in sorted(place for _, place in nearest[:_PHOTOS_COMPARED])
        if (boxes := photo.edits(photos[place])) is not None
    }
