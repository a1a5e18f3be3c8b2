"""Reading the fields of a business licence."""

import math
import re
from collections.abc import Iterator

from msgspec.structs import replace

from kanhe.documents import rules
from kanhe.documents.document import INDEFINITE, Document, Field, Fields
from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.kind import end_of_term, found
from kanhe.documents.kinds import _company
from kanhe.documents.kinds.business_licence import labels
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reading import code_reading, qr
from kanhe.documents.reading.long_text import read_long_text
from kanhe.documents.reading.page_text import Line, PageText, Passage
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import (
    read_amount,
    read_date,
    read_person,
    read_running_text,
    read_term,
    read_words,
    skim_words,
)
from kanhe.documents.values import identifiers

_REGISTRATION = code_reading.Scheme(
    code_reading.NUMERIC, (15, 13), identifiers.is_registration_number, re.compile("[0-9]{13,15}")
)
_ORGANISATION = re.compile("([个家].经营)")
_NO_TRADE_NAME = re.compile(r"[*※★×xX·.-]{2,}|[*※★]|无|\(?无(?:字号|名称)+\)?")
_AROUND_AN_ADDRESS = re.compile(f"{labels.ANY.pattern}|^有限责任公司|^股份有限公司|^个体工商户")
_HEBEI, _SHANDONG = "13", "37"


def read(page_text: PageText) -> Fields | None:
    headings = (labels.CODE, labels.NUMBER, labels.PERSON, labels.ESTABLISHED, labels.TERM)
    seen = sum(map(page_text.has, (*headings, labels.CAPITAL, labels.ORGANISATION, labels.SCOPE)))
    # The title is printed in gold, and often too faint to read.
    numbered = page_text.has(labels.CODE) or page_text.has(labels.NUMBER)
    core = page_text.has(labels.ESTABLISHED) and seen >= (3 if numbered else 4)
    titled = seen >= 2 and page_text.has(labels.TITLE)
    if page_text.has(labels.OTHER_DOCUMENTS) or not (core or titled):
        return None

    def values(heading: re.Pattern[str], unseen_width: float = 0) -> Iterator[Passage]:
        return page_text.values(heading, labels.ANY, unseen_width)

    code = _credit_code(page_text)
    fields = found(
        {
            "credit_code": code,
            "registration_number": None if code else _registration_number(page_text),
            **_name(page_text, code),
            "entity_type": skim_words(_type_passages(page_text)),
            "organisation": read_words(values(labels.ORGANISATION), _ORGANISATION),
            "representative": read_person(values(labels.PERSON, 5)),
            "capital": read_amount(values(labels.CAPITAL, 9)),
            "established": read_date(values(labels.ESTABLISHED, 11)),
        }
    )
    if _starts_late(fields.get("name"), fields.get("entity_type")):
        del fields["name"]
    fields |= _term(page_text, code)
    address = paragraph(page_text, labels.ADDRESS, _AROUND_AN_ADDRESS, fields.values())
    return fields | found({"address": read_running_text(address)})


def finish(page_text: PageText, document: Document, options: ReadingOptions) -> Document:
    fields = document.fields.copy()
    if options.scope:
        fields |= found({"scope": read_long_text(page_text, labels.SCOPE, labels.ANY, fields)})
    findings = (rules.FIELD_UNREADABLE(detail="valid_until"),) * _lacks_its_term(page_text, fields)
    scanned = qr.scanned_fields(page_text.pixels, fields)
    return replace(document, fields=fields | scanned, findings=findings)


def _lacks_its_term(page_text: PageText, fields: Fields) -> bool:
    """Whether the label has no term beside it. Hebei, and branches anywhere, may leave it empty."""
    code, stated = fields.get("credit_code"), fields.get("entity_type")
    if not code or code.value[2:4] == _HEBEI or (stated and "分" in stated.value):
        return False
    labelled = any(len(each.line.text) < 8 for each in page_text.find(labels.TERM))  # Not a notice.
    return labelled and not end_of_term(fields)


def also_needs(fields: Fields) -> list[str]:
    # Sole traders' licences printed no date of registration before they had credit codes.
    return ["established"] * ("credit_code" in fields) + end_of_term(fields)


def skips(page_text: PageText, line: Line) -> bool:
    """Skip lines that hold no label, above all the business scope, which is most of the text."""
    if (title := next(page_text.find(labels.TITLE), None)) is None:
        return False
    aspect, heading = line.strip.width / line.height, title.line
    beside_title = line.left > heading.right and line.middle < heading.middle + heading.height
    if beside_title and aspect < 10 and line.height < 0.3 * heading.height:
        return True  # The caption of the QR code.
    if aspect < 11:
        return False
    office = next((each.line for each in page_text.find(labels.AUTHORITY)), None)
    if office and line.height < office.height < line.middle - office.middle < 9 * office.height:
        return True  # The small print at the foot.
    # The oldest layout prints its dates below the scope, in the same column.
    dated = page_text.has(labels.ESTABLISHED) and not page_text.has(labels.OLD_TITLE)
    if not (scope := next(page_text.find(labels.SCOPE), None)):
        return dated and aspect > 26  # Shenzhen's notice, in place of a scope.
    height, start = scope.line.height, page_text.frame.locate(*scope.strip[:2])[0]
    below = (line.middle - scope.line.middle) / height
    in_column = 0 < line.left - start < 6 * height and line.height < 1.3 * height
    return in_column and 0.5 < below < (math.inf if dated else 3.5)


def _credit_code(page_text: PageText) -> Field | None:
    def places() -> Iterator[tuple[Pixels, Strip]]:
        headed = page_text.has(labels.CODE)
        yield from _company.code_places(page_text, labels.CODE)
        yield from _company.code_places(page_text, labels.NUMBER) if headed else ()
        yield from _company.unheaded_code_places(page_text)
        if headed or not page_text.has(labels.NUMBER):
            yield from _company.redetected_code_places(page_text, labels.CODE, labels.TITLE)

    return code_reading.read_code(places(), _company.CREDIT_CODE)


def _registration_number(page_text: PageText) -> Field | None:
    if field := code_reading.read_code(
        _company.code_places(page_text, labels.NUMBER), _REGISTRATION
    ):
        return field
    if page_text.has(labels.CODE):
        return None

    def places() -> Iterator[tuple[Pixels, Strip]]:
        yield from _company.unheaded_code_places(page_text)
        yield from _company.redetected_code_places(page_text, labels.NUMBER, labels.TITLE)

    # With no label beside it, only its checksum says that a number is this one.
    # The oldest numbers, of 13 figures, have no checksum.
    field = code_reading.read_code(places(), _REGISTRATION)
    oldest = field and len(field.value) == 13 and page_text.has(labels.OLD_TITLE)
    return field if field and (oldest or identifiers.is_registration_number(field.value)) else None


def _name(page_text: PageText, code: Field | None) -> dict[str, Field | None]:
    """A sole trader may trade under the owner's own name, or under none."""
    sole_trader = page_text.has(re.compile("个体工商户?"))
    headed = list(page_text.values(labels.NAME, labels.ANY))
    if sole_trader and headed and _NO_TRADE_NAME.fullmatch(headed[0].text):
        return {"trade_name": Field("none", headed[0].box, (1.0,))}
    passages = [each for each in headed if len(each.text) > 3]
    # The label is two characters far apart, and may be lost. The name is the last line that reads
    # like one above the other fields.
    others = [
        span.line.middle for each in (labels.TYPE, labels.PERSON) for span in page_text.find(each)
    ]
    for line in reversed(page_text.skimmed):
        above = others and line.middle < min(others)
        if above and len(line.text) > 5 and _company.NAME_ENDING.search(line.text):
            passages.append(Passage([line.span()]))
    name = _company.read_name(page_text, passages, labels.ANY, code)
    company = any("公司" in each.text for each in _type_passages(page_text))
    if name and company and not re.search("公司|[厂店部社院所站行馆场处)]$|中心$", name.value):
        name = None  # The law makes a company's name say so. Its end is hidden.
    if name or not sole_trader:
        return {"name": name}
    owner = read_person(headed[:1])
    return {"name": owner} if owner else {"trade_name": _stars(page_text)}


def _starts_late(name: Field | None, below: Field | None) -> bool:
    """Whether the name begins well right of the value below it, as when its start is hidden."""
    if not (name and below and name.strips and below.strips):
        return False
    first, other = name.strips[0], below.strips[0]
    start = other.locate(*first.at(-first.width / 2))[0] + other.width / 2
    return start > 1.8 * first.height


def _stars(page_text: PageText) -> Field | None:
    """Asterisks are too small to be detected as text, so read the place where they would be."""
    for passage in page_text.values(labels.NAME, labels.ANY, unseen_width=9):
        if _NO_TRADE_NAME.fullmatch(passage.text):
            return Field("none", passage.box, (1.0,))
    return None


def _type_passages(page_text: PageText) -> Iterator[Passage]:
    for passage in page_text.values(labels.TYPE, labels.ANY):
        if _company.ENTITY_TYPE.search(passage.text) or "公司" in passage.text[:6]:
            yield passage


def _term(page_text: PageText, code: Field | None) -> Fields:
    heading = labels.TERM if page_text.has(labels.TERM) else labels.VALIDITY
    passages = list(page_text.values(heading, labels.ANY))
    term = read_term(page_text, passages)
    # Shandong leaves "至 年 月 日" blank where a business has no end.
    if "valid_from" in term and "valid_until" not in term and code and code.value[2:4] == _SHANDONG:
        rest = page_text.beside(passages[0][-1].line, gap=6, drift=0.5)[:1]
        if (passages[0].text + "".join(each.text for each in rest)).endswith("至年月日"):
            term["valid_until"] = Field(INDEFINITE, passages[0].box, (1.0,))
    return term
