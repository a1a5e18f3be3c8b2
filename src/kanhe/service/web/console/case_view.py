"""A case as its page shows it. Any text that may hold an ID number passes through `show`."""

from collections.abc import Iterator
from typing import NamedTuple

from kanhe.assessment.redaction import masked
from kanhe.assessment.result import AssessedDocument, Finding
from kanhe.documents.findings import Language
from kanhe.documents.geometry import Box
from kanhe.documents.values.identifiers import tidy_code
from kanhe.documents.values.names import best_match, typed
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.records import PagePlace

_LICENCES, _CARDS = ("business_licence", "food_licence"), ("id_card_front", "passport")
_READ_FROM = {
    "name": [(_LICENCES, "name")],
    "code": [(_LICENCES, "credit_code"), (_LICENCES, "registration_number"), (_CARDS, "id_number")],
    "person": [(_LICENCES, "representative"), (_CARDS, "name")],
}
_SEVERITIES = ("high", "low", "info")


class Marked(NamedTuple):
    number: int
    finding: Finding
    document: int | None


class Claim(NamedTuple):
    what: str
    declared: str
    read: list[str]
    agrees: bool | None


class CaseView:
    def __init__(self, case: StoredCase, language: Language, revealed: bool) -> None:
        assert case.result
        self.assessment, self.revealed = case.result.assessments[language], revealed
        self._declared = case.request.declared
        self.documents: list[tuple[AssessedDocument, PagePlace]] = list(
            zip(self.assessment.documents, case.result.places, strict=True)
        )
        found: list[tuple[Finding, int | None]] = [
            (each, None) for each in self.assessment.findings
        ]
        found += [(f, n) for n, each in enumerate(self.assessment.documents) for f in each.findings]
        found.sort(key=lambda each: _SEVERITIES.index(each[0].severity))
        self.findings = [Marked(number, *each) for number, each in enumerate(found, 1)]
        self.first = next((each.document for each in self.findings if each.finding.box), 0)
        read = {place.file for place in case.result.places}
        self.unread = [each for each in enumerate(case.request.files) if each[0] not in read]
        hides_some = bool(self.unread) or any(place.hidden for _, place in self.documents)
        self.has_secrets = hides_some or any(
            masked(each) != each
            for each in (self._declared.code or "", case.request.merchant or "")
        )

    def show(self, text: str | None, field: str = "", kind: str = "") -> str:
        return text or "" if self.revealed else masked(text or "", field, kind)

    def boxes(self, document: int) -> list[tuple[Marked, Box]]:
        return [
            (e, e.finding.box) for e in self.findings if e.document == document and e.finding.box
        ]

    def claims(self) -> Iterator[Claim]:
        """What the merchant typed, beside what was read."""
        for what, sources in _READ_FROM.items():
            if not (declared := getattr(self._declared, what)):
                continue
            read = {
                each.fields[field]: field
                for kinds, field in sources
                for each in self.assessment.documents
                if each.kind in kinds and field in each.fields
            }
            if what == "code":
                if agrees := (code := tidy_code(declared)) in read:
                    read = {code: read[code]}
            else:
                agrees = best_match(typed(declared), map(typed, read)) == "same"
            shown = [self.show(value, field) for value, field in read.items()]
            yield Claim(what, self.show(declared), shown, agrees if read else None)
