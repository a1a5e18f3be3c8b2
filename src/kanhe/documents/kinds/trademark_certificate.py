"""The certificate of a registered trademark (商标注册证)."""

import datetime
import re
from collections.abc import Iterator

from kanhe.documents.document import Document, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.kind import Kind, check_term, end_of_term, found
from kanhe.documents.kinds import _company
from kanhe.documents.reading.page_text import PageText, Passage, label
from kanhe.documents.reading.text_reading import read_date, read_term, read_words

_TITLE = re.compile(f"^.{{0,2}}{label('商标注册证').pattern}$")
_NUMBER = re.compile(r"^(?:注册[证号]+:?)?第(?=[0-9]{4,9}[A-Z]?号)|^注册号:?")
_HOLDER = re.compile("^(?:商标)?注册人(?!地)(?:名称)?:?")
_GOODS = re.compile("核定(?:使用商品|服务项目)")
_REGISTERED = label("注册日期")
_UNTIL = re.compile("有效期至:?")
_TERM = re.compile("(?:注册)?有效期限?(?!至):?自?(?:公元)?")
_HEADINGS = (_TITLE, _NUMBER, _HOLDER, _GOODS, re.compile("^注册人?地址"), re.compile("有效期"))
_LABELS = re.compile("注册人|注册地址|注册日期|有效期|核定|局长|发证机关")


def _read(page_text: PageText) -> Fields | None:
    if sum(map(page_text.has, _HEADINGS[1:])) < (2 if page_text.has(_TITLE) else 4):
        return None

    def values(heading: re.Pattern[str]) -> Iterator[Passage]:
        return page_text.values(heading, _LABELS)

    return read_term(page_text, values(_TERM)) | found(
        {
            "trademark_number": read_words(values(_NUMBER), re.compile("([0-9]{4,9}[A-Z]?)")),
            "name": _company.read_holder(page_text, values(_HOLDER), _LABELS),
            "valid_from": read_date(values(_REGISTERED)),
            "valid_until": read_date(values(_UNTIL)),
        }
    )


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    return check_term(document, as_of, "valid_from")


KIND = Kind(
    "trademark_certificate",
    _read,
    _check,
    needs=(("name",),),
    headings=_HEADINGS,
    rows={"valid_until": _UNTIL},  # Not the holder, whose ID number may rightly be hidden.
    also_needs=end_of_term,
    names_business=True,
)
