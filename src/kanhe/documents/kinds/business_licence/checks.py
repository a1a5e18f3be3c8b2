"""What the fields of a business licence must agree on."""

import datetime
import re
from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding
from kanhe.documents.kind import check_term
from kanhe.documents.kinds import _company
from kanhe.documents.kinds.business_licence.form import HORIZONTAL, OLD, VERTICAL
from kanhe.documents.values import identifiers, places

_TYPE_DIGITS = (("个体工商", "2"), ("合作社", "3"), ("公司|合伙|独资", "1"))
_CODES_ONLY_FROM = datetime.date(2018, 1, 1)
_CONVERSIONS_FROM = 2025
# The first and the last day on which each layout may have been issued. Offices used up old forms,
# so the last days are a year later than the rules say.
_IN_USE = {
    OLD: (datetime.date.min, datetime.date(2015, 12, 31)),
    VERTICAL: (datetime.date(2013, 1, 1), datetime.date(2020, 3, 1)),
    HORIZONTAL: (datetime.date(2019, 1, 1), datetime.date.max),
}
_LETTERED_CODES_FROM = datetime.date(2017, 1, 1)


def check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from _company.check_credit_code(document)
    yield from _company.check_qr_codes(document, as_of)
    yield from check_term(document, as_of, "established", "valid_from")
    yield from _check_generation(document)
    if number := document.fields.get("registration_number"):
        if len(number.value) == 15 and not identifiers.is_registration_number(number.value):
            yield rules.REGISTRATION_NUMBER_INVALID(number.box)
        if as_of >= _CODES_ONLY_FROM:
            yield rules.LICENCE_SUPERSEDED(number.box)
    code = document.certain("credit_code")
    if code and code.value[0] == "9" and identifiers.is_credit_code(code.value):
        yield from _check_type(document, code)
        yield from _check_region(document, code)
        # Since 2015 new businesses get codes such as MA5K3T7Q7. Older ones keep their nine digits.
        founded = document.certain("established")
        if founded and founded.date >= _LETTERED_CODES_FROM and code.value[8:16].isdigit():
            yield rules.CODE_DATE_MISMATCH(founded.box)


def _check_generation(document: Document) -> Iterator[RawFinding]:
    first, last = _IN_USE.get(document.layout, (datetime.date.min, datetime.date.max))
    issued, founded = document.certain("issued"), document.certain("established")
    # The seal covers the month and the day of issue, so only its year is evidence.
    if issued and not first.year <= issued.date.year <= last.year:
        yield rules.LAYOUT_DATE_MISMATCH(issued.box)
    elif founded and founded.date > last:
        yield rules.LAYOUT_DATE_MISMATCH(founded.box)
    elif issued and founded and issued.date.year < founded.date.year:
        yield rules.ISSUED_BEFORE_FOUNDED(issued.box)


def _check_type(document: Document, code: Field) -> Iterator[RawFinding]:
    if not (stated := document.legible("entity_type")):
        return
    digit = next((each for words, each in _TYPE_DIGITS if re.search(words, stated.value)), None)
    if digit and code.value[1] != digit:
        issued = document.certain("issued")
        too_early = document.layout in (OLD, VERTICAL) or (
            issued and issued.date.year < _CONVERSIONS_FROM
        )
        converted = (code.value[1], digit) == ("2", "1") and not too_early
        yield (rules.CONVERTED_BUSINESS if converted else rules.ENTITY_TYPE_MISMATCH)(stated.box)


def _check_region(document: Document, code: Field) -> Iterator[RawFinding]:
    province = int(code.value[2:4])
    if province not in identifiers.PROVINCES.keys() | identifiers.OTHER_REGIONS:
        yield rules.REGION_UNKNOWN(code.box)
    if province not in identifiers.PROVINCES:
        return
    address, authority = document.legible("address"), document.certain("authority")
    at_home = places.provinces_of(address.value) if address else frozenset()
    if address and at_home and province not in at_home:
        yield rules.REGION_MISMATCH(address.box)
    # A business that moves keeps its code, and its new office's seal then agrees with its address.
    sealed_in = places.provinces_of(authority.value) if authority else frozenset()
    if authority and sealed_in and sealed_in.isdisjoint({province, *at_home}):
        town = places.leading_place(authority.value)[:-1]
        if not (address and town in address.value):
            yield rules.SEAL_PLACE_MISMATCH(authority.box)
