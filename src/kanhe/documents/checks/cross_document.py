"""Checks across the documents of one submission, and against what the merchant typed."""

import datetime
import difflib
from collections.abc import Iterator, Sequence

from kanhe.documents import reasons, rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding, Rule, Skipped
from kanhe.documents.kinds.id_card_back import years_of_term
from kanhe.documents.submission import Declared
from kanhe.documents.values import identifiers
from kanhe.documents.values.dates import age_on
from kanhe.documents.values.names import NameMatch, best_match, typed

_LICENCES, _IDENTITIES = ("business_licence", "food_licence"), ("id_card_front", "passport")
# The term may depend on the holder's age when applying, which is before the day of issue.
_ISSUING_DELAY = datetime.timedelta(120)


class CrossChecks:
    def __init__(self, documents: Sequence[Document], declared: Declared) -> None:
        self._documents = documents
        self.findings: list[RawFinding] = []
        self.skipped: list[Skipped] = []
        self.passed: list[str] = []
        self._holder()
        self._food_licence()
        self._term_for_age()
        if declared.name:
            self._compare(
                "declared_name",
                rules.DECLARED_NAME_MISMATCH,
                [typed(declared.name)],
                "name",
                _LICENCES,
            )
        if declared.person:
            field, kinds = (
                ("name", _IDENTITIES) if self._of(_IDENTITIES) else ("representative", _LICENCES)
            )
            self._compare(
                "declared_person",
                rules.DECLARED_PERSON_MISMATCH,
                [typed(declared.person)],
                field,
                kinds,
            )
        if declared.code:
            self._declared_code(identifiers.tidy_code(declared.code))

    def _of(self, kinds: Sequence[str]) -> list[Document]:
        return [document for document in self._documents if document.kind in kinds]

    def _fields(self, name: str, kinds: Sequence[str]) -> list[Field]:
        return [each.fields[name] for each in self._of(kinds) if name in each.fields]

    def _holder(self) -> None:
        kinds = _LICENCES[:1] if self._of(_LICENCES[:1]) else _LICENCES
        if not self._of(kinds):
            self.skipped.append(reasons.NO_LICENCE("holder"))
        else:
            representatives = self._fields("representative", kinds)
            self._compare("holder", rules.HOLDER_MISMATCH, representatives, "name", _IDENTITIES)

    def _compare(
        self, check: str, mismatch: Rule, wanted: Sequence[Field], name: str, kinds: Sequence[str]
    ) -> None:
        """Each of `wanted` must be on some document of `kinds`."""
        if not self._of(kinds):
            reason = reasons.NO_IDENTITY if kinds == _IDENTITIES else reasons.NO_LICENCE
            self.skipped.append(reason(check))
            return
        read = self._fields(name, kinds)
        results: set[NameMatch] = {best_match(each, read) for each in wanted} or {"unknown"}
        if "different" in results:
            self.findings.append(mismatch())
        elif "unknown" in results:
            self._blocked(check)
        elif "incomparable" in results:
            self.skipped.append(reasons.OTHER_SCRIPT(check))
        elif "close" in results:
            self.findings.append(rules.NAME_CLOSE(detail=check))
        else:
            self.passed.append(check)

    def _blocked(self, check: str) -> None:
        self.skipped.append(reasons.UNREADABLE(check))
        self.findings.append(rules.CHECK_BLOCKED(detail=check))

    def _food_licence(self) -> None:
        business = _LICENCES[:1]
        for food in self._of(_LICENCES[1:]):
            code = food.certain("credit_code")
            codes = [each.value for each in self._fields("credit_code", business) if each.certain]
            if not (code and codes):
                names = [food.fields["name"]] if "name" in food.fields else []
                self._compare("food_licence", rules.FOOD_LICENCE_MISMATCH, names, "name", business)
            elif code.value not in codes:
                self.findings.append(rules.FOOD_LICENCE_MISMATCH())
            else:
                self.passed.append("food_licence")
                for name in food.fields.keys() & {"name", "representative"}:
                    if best_match(food.fields[name], self._fields(name, business)) == "different":
                        self.findings.append(rules.FOOD_LICENCE_DIFFERS(detail=name))

    def _declared_code(self, declared: str) -> None:
        personal = identifiers.is_id_number(declared) and declared[0] != "9" and len(declared) == 18
        kinds = (*_LICENCES, "id_card_front") if personal or not self._of(_LICENCES) else _LICENCES
        names = ("credit_code", "registration_number", "id_number")
        read = [field for name in names for field in self._fields(name, kinds)]
        values = [field.value for field in read if len(field.value) == len(declared)]
        valid = identifiers.is_credit_code(declared) or identifiers.is_id_number(declared)
        # The credit code replaced the old number, and a merchant may know either.
        other_era = not values and len(declared) in (13, 15, 18)
        if declared in values:
            self.passed.append("declared_code")
        elif not self._of(kinds if personal else _LICENCES):
            self.skipped.append(reasons.NO_LICENCE("declared_code"))
        elif not any(field.certain for field in read):
            self._blocked("declared_code")
        elif not valid and any(_nearly(declared, field.value) for field in read):
            self.findings.append(rules.DECLARED_CODE_MISTYPED())
        elif other_era:
            self.skipped.append(reasons.OTHER_NUMBER("declared_code"))
        else:
            self.findings.append(rules.DECLARED_CODE_MISMATCH())

    def _term_for_age(self) -> None:
        births = [
            identifiers.birth_date_in(number.value)
            for number in self._fields("id_number", ["id_card_front"])
            if number.certain and identifiers.is_id_number(number.value)
            if not identifiers.is_residence_permit(number.value)
        ]
        if len(births) != len(self._of(["id_card_front"])):
            return  # A back cannot be paired with its front for certain.
        for back in self._of(["id_card_back"]):
            years = years_of_term(back)
            if births and years is not None and "permit" not in back.fields:
                issued = back.fields["valid_from"].date
                if years not in {term for born in births if born for term in _terms(born, issued)}:
                    self.findings.append(rules.ID_TERM_AGE_MISMATCH())


def _terms(born: datetime.date, issued: datetime.date) -> Iterator[int]:
    """The terms in years that fit the holder's age around the day of issue. 0 is indefinite."""
    for day in (issued - _ISSUING_DELAY, issued + _ISSUING_DELAY):
        age = age_on(born, day)
        yield 5 if age < 16 else 10 if age < 26 else 20 if age < 46 else 0


def _nearly(one: str, other: str) -> bool:
    return difflib.SequenceMatcher(None, one, other, False).ratio() > 0.85
