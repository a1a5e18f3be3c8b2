"""The portrait side of the resident ID card, and of the permits that share its number."""

import datetime
import re
from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.kind import Kind, check_term, found
from kanhe.documents.reading import code_reading
from kanhe.documents.reading.page_text import PageText, Passage, label
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import (
    read_date,
    read_person,
    read_running_text,
    read_term,
    read_words,
)
from kanhe.documents.values import identifiers
from kanhe.documents.values.names import HAN

# The foreign permanent resident's card repeats each label in English.
_NUMBER = re.compile(
    rf"{label('公民身份号码').pattern}|^证件号码(/ID[A-Za-z.]*)?|^编号(?=[0-9]{{15}}$)"
)
_NAME = re.compile(r"^姓名(/Name)?:?|^姓$|^名")
_SEX = re.compile(r"^性?别(/Sex)?:?|性别(/Sex)?")
_BIRTH = re.compile(r"^出生(日期)?(/Date[A-Za-z]*)?:?|^生(?=[12])|出生日期(/Date[A-Za-z]*)?")
_ADDRESS = re.compile("^住址")
_LABELS = re.compile("性别|民族|出生|住址|公民身份|国籍|有效期限|证件号码")
_HEADINGS = (_NUMBER, _ADDRESS, *map(re.compile, ("^姓名", "^性别", "民族.{0,5}$", "^出生")))
_FOREIGNER = re.compile("永久居留")
_DIGITS = re.compile(r"[0-9OI]{11,17}[0-9Xx×]")

_SCHEME = code_reading.Scheme(
    code_reading.NUMERIC, (18, 15), identifiers.is_id_number, re.compile("[0-9]{17}[0-9X]")
)


def _read(page_text: PageText) -> Fields | None:
    seen = sum(map(page_text.has, (_NAME, _SEX, _BIRTH, _ADDRESS, re.compile("民族|国籍"))))
    headed = page_text.has(_NUMBER)
    if not (seen >= 2 if headed else seen >= 4 or (seen >= 3 and page_text.has(_DIGITS))):
        return None
    number = code_reading.read_code(_number_places(page_text), _SCHEME)
    if number and len(number.value) == 15 and page_text.has(label("公民身份号码")):
        number = None  # Cards with this label have 18 digits, so three are hidden or cut off.
    fields = found(
        {
            "id_number": number,
            "name": read_person(_name_passages(page_text)),
            "sex": _in_english(read_words(_values(page_text, _SEX), re.compile("^.?([男女])"))),
            "birth_date": read_date(_values(page_text, _BIRTH)),
        }
    )
    address = paragraph(page_text, _ADDRESS, _LABELS, fields.values())
    address = Passage(span for span in address if not _DIGITS.search(span.text))
    fields |= found({"address": read_running_text(address)})
    if page_text.has(_FOREIGNER):
        fields |= read_term(page_text, _values(page_text, re.compile("有效期限(/[A-Za-z]*)?")))
    return fields


def _values(page_text: PageText, heading: re.Pattern[str]) -> Iterator[Passage]:
    if not page_text.has(_FOREIGNER):
        yield from page_text.values(heading, _LABELS)
        return
    for span in page_text.find(heading):  # This card prints each value below its label.
        for line in page_text.stacked(span.strip, 1, reach=2)[:1]:
            yield Passage([line.span()])
    yield from page_text.values(heading, _LABELS)


def _number_places(page_text: PageText) -> Iterator[tuple[Pixels, Strip]]:
    for span in page_text.find(_DIGITS):
        if (
            "代码" not in span.line.text
            and re.search("[A-HJ-NP-WYZ]", span.line.text[span.start :]) is None
        ):
            yield page_text.pixels, span.line.span(span.start).strip
    for passage in _values(page_text, _NUMBER):
        if code := code_reading.code_in(
            passage[0]._replace(end=len(passage[0].line.text)), least=4
        ):
            first, last = code.strip, passage[-1].strip
            length = first.locate(*last.at(last.width / 2))[0] + first.width / 2
            yield page_text.pixels, first.part(0, max(1, length / first.width))


def _name_passages(page_text: PageText) -> Iterator[Passage]:
    sex = next(page_text.find(_SEX), None)
    passages = [each for each in _values(page_text, _NAME) if each.text not in ("名", "姓名")]
    if sex and not page_text.has(_NAME):  # The labels are faint. The name is above the sex.
        above = page_text.stacked(sex.line.strip.grown(2), -1, reach=3)
        passages = [Passage([line.span()]) for line in above if len(line.text) > 1][:1]
    for passage in passages:
        if passage[0].text.startswith("名") and passage[0].start == 0:
            passage = Passage(
                filter(lambda span: span.text, [passage[0]._replace(start=1), *passage[1:]])
            )
        if passage and len(passage.text) > 5:  # Long names run on to a second line.
            rest = page_text.stacked(passage[0].strip, 1, reach=1.3)
            above_sex = [
                each for each in rest if not sex or each.middle < sex.line.middle - each.height / 2
            ]
            passage = Passage(
                [
                    *passage,
                    *(each.span() for each in above_sex[:1] if re.search(f"[{HAN}]", each.text)),
                ]
            )
        yield passage


def _in_english(sex: Field | None) -> Field | None:
    return sex and Field("male" if sex.value == "男" else "female", sex.box, sex.confidences)


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from check_term(document, as_of, "birth_date", "valid_from")
    if not (number := document.certain("id_number")):
        return
    born = identifiers.birth_date_in(number.value)
    if born is None or not identifiers.is_id_number(number.value):
        yield rules.ID_NUMBER_INVALID(number.box)
        return
    if not identifiers.has_known_region(number.value):
        yield rules.ID_REGION_UNKNOWN(number.box)
    if (printed := document.certain("birth_date")) and printed.date != born:
        yield rules.BIRTH_DATE_MISMATCH(printed.box)
    if (sex := document.certain("sex")) and sex.value != identifiers.sex_in(number.value):
        yield rules.SEX_MISMATCH(sex.box)


KIND = Kind(
    "id_card_front",
    _read,
    _check,
    needs=(("id_number",),),
    wants=("name", "address"),
    in_colour=True,
    headings=_HEADINGS,
    rows={"name": _NAME, "birth_date": _BIRTH},
)
