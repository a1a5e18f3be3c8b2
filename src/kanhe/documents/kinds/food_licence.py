"""Licences for selling food (食品经营许可证) and for producing it (食品生产许可证)."""

import datetime
import re
from collections.abc import Iterator

from msgspec.structs import replace

from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.kind import Kind, check_term, found
from kanhe.documents.kinds import _company
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reading import code_reading, qr
from kanhe.documents.reading.page_text import PageText, label
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import (
    read_date,
    read_person,
    read_running_text,
    read_term,
)
from kanhe.documents.values import identifiers

_TITLE = re.compile(rf"^.{{0,2}}{label('食品经营许可证', '食品生产许可证').pattern}.{{0,4}}$")
_NUMBER = label("许可证编号")
_NAME = label("经营者名称", "生产者名称")
_CODE = re.compile(rf"{label('社会信用代码').pattern}(\(?身份证号码?\)?:?)?")
_PERSON = re.compile(rf"{label('法定代表人').pattern}(\(?负责人\)?:?)?")
_UNTIL = re.compile(rf"(?!.?效期[自从]){label('有效期至', '有效日期至').pattern}")
_TERM = re.compile("有效期限?(?:[自从]:?|:)")
_ITEMS = label("经营项目", "食品类别", "许可项目")
_HEADINGS = (_NUMBER, _NAME, _CODE, _PERSON, _UNTIL)
_LABELS = re.compile(
    "|".join(each.pattern for each in _HEADINGS)
    + "|有效期|日常监督|投诉举报|发证机关|签发人"
    + "|住所|经营场所|生产地址|主体业态|经营项目|食品类别|身份证号"
)

_LICENCE_NUMBER = code_reading.Scheme(
    code_reading.ALPHANUMERIC,
    (16,),
    identifiers.is_food_licence_number,
    re.compile("(JY|SC)[0-9]{14}"),
)
# A sole trader may be registered under the owner's ID number.
_OPERATOR_CODE = code_reading.Scheme(
    code_reading.ALPHANUMERIC,
    (18,),
    lambda code: identifiers.is_credit_code(code) or identifiers.is_id_number(code),
    _company.CREDIT_CODE.shape,
)


def _read(page_text: PageText) -> Fields | None:
    seen = sum(map(page_text.has, _HEADINGS))
    if not (seen >= 2 if page_text.has(_TITLE) else seen >= 4 and page_text.has(_NAME)):
        return None
    code = code_reading.read_code(_company.code_places(page_text, _CODE), _OPERATOR_CODE)
    places = (
        (page_text.pixels, span.line.span(span.start).strip)
        for span in page_text.find(re.compile("(JY|SC)[0-9OI]{10,}"))
    )
    fields = read_term(page_text, page_text.values(_TERM, _LABELS)) | found(
        {
            "licence_number": code_reading.read_code(places, _LICENCE_NUMBER),
            "name": _company.read_name(page_text, page_text.values(_NAME, _LABELS), _LABELS, code),
            "id_number" if _is_personal(code) else "credit_code": code,
            "representative": read_person(page_text.values(_PERSON, _LABELS)),
            "valid_until": read_date(page_text.values(_UNTIL, _LABELS)),
        }
    )
    items = paragraph(page_text, _ITEMS, _LABELS, fields.values(), long=True)
    return fields | found({"permitted_items": read_running_text(items)})


def _finish(page_text: PageText, document: Document, _: ReadingOptions) -> Document:
    scanned = qr.scanned_fields(page_text.pixels, document.fields)
    return replace(document, fields=document.fields | scanned)


def _is_personal(code: Field | None) -> bool:
    return bool(code and code.value[0] != "9" and identifiers.is_id_number(code.value))


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from _company.check_credit_code(document)
    yield from _company.check_qr_codes(document, as_of)
    yield from check_term(document, as_of, "valid_from")
    number = document.fields.get("licence_number")
    if number and not identifiers.is_food_licence_number(number.value):
        yield rules.FOOD_LICENCE_NUMBER_INVALID(number.box)


KIND = Kind(
    "food_licence",
    _read,
    _check,
    needs=(("licence_number",), ("name",), ("valid_until",)),
    in_colour=True,
    headings=(_TITLE, *_HEADINGS, _ITEMS),
    rows={"name": _NAME, "representative": _PERSON, "valid_until": _UNTIL},
    finish=_finish,
)
