"""The business licence (营业执照), in all its layouts."""

import datetime
import re
from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.kinds import _company
from kanhe.documents.kinds._kind import Kind, check_term, found
from kanhe.documents.reading import code_reading, qr
from kanhe.documents.reading.page_text import Line, PageText, Passage, label
from kanhe.documents.reading.text_reading import read_date, read_person, read_term, skim_words
from kanhe.documents.values import identifiers

_TITLE = re.compile(r"^.{0,8}(营业执.?|营.执照|营业.照|.业执照)(\(?[正副]本\)?)?$")
_CODE = label("统一社会信用代码", "统一社会", "社会信用", "信用代码")
_NUMBER = re.compile("注册号:?")
_NAME = re.compile(r"^(?:企业|字号)?[名].?称:?|^.?称:?")
_TYPE = re.compile(r"^(?:主体|公司|企业|合伙企业)?类?型:?|经济性质")
_PERSON = re.compile(
    r"(?:法定代表人|法.代表人|法定.表人|法定代.人|定代表人|执行事务合伙人|^负责人|^投资人|^经营者)(?:姓名)?(?:\([^)]*\))?:?"
)
_ESTABLISHED = label("成立日期", "注册日期")
_TERM = label("营业期限", "经营期限", "合伙期限")
_ADDRESS = re.compile(r"^住?所(?!有):?|(?:经营|营业)场所:?|住所:?")
_SCOPE = re.compile(rf"^.?{label('经营范围', '业务范围').pattern}|商事主体的经")
_CAPITAL = label("注册资本", "注册资金", "实收资本", "组成形式")
_LABELS = re.compile(
    "|".join(each.pattern for each in (_PERSON, _ESTABLISHED, _TERM, _CAPITAL))
    + "|经营范围|经营场所|住所|类型|登记机关|^[名称类型住]$"
)
_FOOD = re.compile("许可证编号|^食品.{2}许可证")

_REGISTRATION = code_reading.Scheme(
    code_reading.NUMERIC, (15, 13), identifiers.is_registration_number, re.compile("[0-9]{13,15}")
)
_TYPE_DIGITS = (("个体工商", "2"), ("合作社", "3"), ("公司|合伙|独资", "1"))


def _read(page_text: PageText) -> Fields | None:
    headings = (_CODE, _NUMBER, _PERSON, _ESTABLISHED, _TERM, _CAPITAL, _SCOPE)
    seen = sum(map(page_text.has, headings))
    # The title is printed in gold, and often too faint to read.
    core = page_text.has(_ESTABLISHED) and seen >= (
        3 if page_text.has(_CODE) or page_text.has(_NUMBER) else 4
    )
    if page_text.has(_FOOD) or not (core or (seen >= 2 and page_text.has(_TITLE))):
        return None
    code = _credit_code(page_text)
    return found(
        {
            "credit_code": code,
            "registration_number": None if code else _registration_number(page_text),
            "name": _company.read_name(page_text, _name_passages(page_text), _LABELS),
            "entity_type": skim_words(_type_passages(page_text)),
            "representative": read_person(page_text.values(_PERSON, _LABELS)),
            "established": read_date(page_text.values(_ESTABLISHED, _LABELS, unseen_width=11)),
            "address": skim_words(page_text.values(_ADDRESS, _LABELS)),
            "qr_credit_code": qr.credit_code_in(page_text.pixels) if code else None,
        }
    ) | read_term(page_text.values(_TERM, _LABELS))


def _credit_code(page_text: PageText) -> Field | None:
    def places() -> Iterator[tuple[Pixels, Strip]]:
        yield from _company.code_places(page_text, _CODE)
        yield from _company.code_places(page_text, _NUMBER) if page_text.has(_CODE) else ()
        yield from _company.unheaded_code_places(page_text)
        if page_text.has(_CODE) or not page_text.has(_NUMBER):
            yield from _company.redetected_code_places(page_text, _CODE, _TITLE)

    return code_reading.read_code(places(), _company.CREDIT_CODE)


def _registration_number(page_text: PageText) -> Field | None:
    return code_reading.read_code(_company.code_places(page_text, _NUMBER), _REGISTRATION)


def _name_passages(page_text: PageText) -> Iterator[Passage]:
    yield from (each for each in page_text.values(_NAME, _LABELS) if len(each.text) > 3)
    # The label is two characters far apart, and may be lost. The name is the last line that reads
    # like one above the other fields.
    others = [span.line.middle for each in (_TYPE, _PERSON) for span in page_text.find(each)]
    for line in reversed(page_text.skimmed):
        above = others and line.middle < min(others)
        if above and len(line.text) > 5 and _company.NAME_ENDING.search(line.text):
            yield Passage([line.span()])


def _type_passages(page_text: PageText) -> Iterator[Passage]:
    for passage in page_text.values(_TYPE, _LABELS):
        if _company.ENTITY_TYPE.search(passage.text) or "公司" in passage.text[:6]:
            yield passage


def _skips(page_text: PageText, line: Line) -> bool:
    """Skip lines that hold no field, above all the business scope, which is most of the text."""
    if (title := next(page_text.find(_TITLE), None)) is None:
        return False
    aspect, heading = line.strip.width / line.height, title.line
    beside_title = line.left > heading.right and line.middle < heading.middle + heading.height
    if beside_title and aspect < 10 and line.height < 0.3 * heading.height:
        return True  # The caption of the QR code.
    person, established = (next(page_text.find(each), None) for each in (_PERSON, _ESTABLISHED))
    if person and aspect > 22 and line.middle > person.line.middle:
        return True
    if not (person and established):
        return False
    last = max(person.line, established.line, key=lambda each: each.middle)
    if all(map(page_text.has, (_TERM, _ADDRESS))):
        return True
    scope = next(page_text.find(_SCOPE), None)
    after_scope = (
        scope and line.middle > max(scope.line.middle, last.middle + 2 * last.height) + last.height
    )
    return bool(after_scope) or line.middle > last.middle + 5.5 * last.height


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from _company.check_credit_code(document)
    yield from check_term(document, as_of, "established", "valid_from")
    number = document.fields.get("registration_number")
    if number and len(number.value) == 15 and not identifiers.is_registration_number(number.value):
        yield rules.REGISTRATION_NUMBER_INVALID(number.box)
    if not (code := document.certain("credit_code")):
        return
    if (scanned := document.fields.get("qr_credit_code")) and scanned.value != code.value:
        yield rules.QR_CODE_MISMATCH(scanned.box)
    if code.value[0] == "9" and identifiers.is_credit_code(code.value):
        yield from _check_type_and_region(document, code)


def _check_type_and_region(document: Document, code: Field) -> Iterator[RawFinding]:
    if stated := document.legible("entity_type"):
        digit = next((d for words, d in _TYPE_DIGITS if re.search(words, stated.value)), None)
        if digit and code.value[1] != digit:
            yield rules.ENTITY_TYPE_MISMATCH(stated.box)
    province = int(code.value[2:4])
    if province not in identifiers.PROVINCES.keys() | identifiers.OTHER_REGIONS:
        yield rules.REGION_UNKNOWN(code.box)
    elif province in identifiers.PROVINCES and (address := document.legible("address")):
        for number, name in identifiers.PROVINCES.items():
            if number != province and re.match(f"{name}(省|市|.{{0,3}}自治区)", address.value):
                yield rules.REGION_MISMATCH(address.box)


KIND = Kind(
    "business_licence",
    _read,
    _check,
    needs=(("credit_code", "registration_number"), ("name",)),
    wants=("established", "representative"),
    skips=_skips,
)
