"""Checks across the documents of one submission, and against what the merchant typed."""

import datetime
import difflib
import itertools
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kanhe.documents import reasons, rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding, Rule, Skipped
from kanhe.documents.kinds import all_kinds
from kanhe.documents.kinds.id_card_back import years_of_term
from kanhe.documents.submission import Declared
from kanhe.documents.values import identifiers
from kanhe.documents.values.dates import age_on
from kanhe.documents.values.names import NameMatch, best_match, name_match, typed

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
        self._one_business()
        if declared.name:
            self._declared_name(typed(declared.name))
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
            self.skipped.append(
                (reasons.NO_PROOF if check.startswith("declared") else reason)(check)
            )
            return
        self._judge(check, mismatch(), wanted, self._fields(name, kinds))

    def _judge(
        self, check: str, mismatch: RawFinding, wanted: Sequence[Field], read: Sequence[Field]
    ) -> None:
        results: set[NameMatch] = {best_match(each, read) for each in wanted} or {"unknown"}
        if "different" in results:
            self.findings.append(mismatch)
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

    def _one_business(self) -> None:
        """Licences and other certificates must be of one business, or of its branches."""
        licences = self._of(_LICENCES[:1])
        if any(_are_unrelated(*pair) for pair in itertools.combinations(licences, 2)):
            self.findings.append(rules.SEVERAL_BUSINESSES())
        kinds = _LICENCES[:1] if licences else _LICENCES
        certificates = [name for name, kind in all_kinds().items() if kind.names_business]
        for document in self._of(certificates):
            if not self._of(kinds):
                self.skipped.append(reasons.NO_PROOF("business"))
                continue
            holder = [document.fields["name"]] if "name" in document.fields else []
            mismatch = rules.BUSINESS_MISMATCH(detail=document.kind)
            self._judge("business", mismatch, holder, self._business_names(kinds))

    def _business_names(self, kinds: Sequence[str]) -> list[Field]:
        """A sole trader's papers are often in the owner's name, before which banks put 个体户."""
        names = self._fields("name", kinds)
        for licence in filter(_is_sole_trader, self._of(kinds)):
            if owner := licence.fields.get("representative"):
                sure = (1.0, 1.0, 1.0, *owner.confidences)
                names += [owner, replace(owner, value=f"个体户{owner.value}", confidences=sure)]
        return names

    def _declared_name(self, declared: Field) -> None:
        unnamed = self._fields("trade_name", _LICENCES) and not self._fields("name", _LICENCES)
        if not unnamed:
            self._compare(
                "declared_name", rules.DECLARED_NAME_MISMATCH, [declared], "name", _LICENCES
            )
            return
        owner = best_match(declared, self._fields("representative", _LICENCES))
        if owner == "same" or not declared.value.strip("*无"):
            self.passed.append("declared_name")
        else:
            self.skipped.append(reasons.NO_TRADE_NAME("declared_name"))

    def _food_licence(self) -> None:
        business = _LICENCES[:1]
        for food in self._of(_LICENCES[1:]):
            code = food.certain("credit_code")
            codes = [each.value for each in self._fields("credit_code", business) if each.certain]
            if not self._of(business):
                self.skipped.append(reasons.NO_LICENCE("food_licence"))
            elif not (code and codes):
                names = [food.fields["name"]] if "name" in food.fields else []
                mismatch = rules.FOOD_LICENCE_MISMATCH()
                self._judge("food_licence", mismatch, names, self._business_names(business))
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
        other_era = not values and (valid or (declared.isdigit() and len(declared) in (13, 15)))
        if declared in values:
            self.passed.append("declared_code")
        elif not self._of(kinds if personal else _LICENCES):
            self.skipped.append(reasons.NO_PROOF("declared_code"))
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


def _is_sole_trader(licence: Document) -> bool:
    stated = licence.legible("entity_type")
    return bool(licence.fields.keys() & {"organisation", "trade_name"}) or bool(
        stated and "个体" in stated.value
    )


def _are_unrelated(one: Document, other: Document) -> bool:
    names = [name for each in (one, other) if (name := each.legible("name"))]
    short, long = sorted((each.value for each in names), key=len) if len(names) == 2 else ("", "")
    if short and long != short and long.startswith(short):
        return False  # A branch has its own code, and its company's name before its own.
    codes = [code.value for each in (one, other) if (code := each.certain("credit_code"))]
    if len(codes) == 2:
        return codes[0] != codes[1]
    return len(names) == 2 and name_match(*names) == "different"


def _terms(born: datetime.date, issued: datetime.date) -> Iterator[int]:
    """The terms in years that fit the holder's age around the day of issue. 0 is indefinite."""
    for day in (issued - _ISSUING_DELAY, issued + _ISSUING_DELAY):
        age = age_on(born, day)
        yield 5 if age < 16 else 10 if age < 26 else 20 if age < 46 else 0


def _nearly(one: str, other: str) -> bool:
    return difflib.SequenceMatcher(None, one, other, False).ratio() > 0.85
