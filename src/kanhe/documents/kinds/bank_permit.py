"""The permit to open a bank account (开户许可证), and the sheet that replaced it in 2019."""

import re
from collections.abc import Iterator

from kanhe.documents.document import Fields
from kanhe.documents.kind import Kind, found
from kanhe.documents.kinds import _company
from kanhe.documents.reading.page_text import PageText, Passage, label
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import read_person, read_running_text, read_words

_TITLE = re.compile(f"^.{{0,2}}{label('开户许可证', '基本存款账户信息').pattern}$")
_APPROVAL = re.compile("(?:核准号|基本存款账户编号):?")
_REVIEWED = re.compile("经审核[,.]?")
_ACCOUNT_NAME = label("账户名称", "存款人名称")
_QUALIFIES = label("符合开户条件")
_PERSON = re.compile(rf"{label('法定代表人').pattern}(?:\(?单位负责人\)?)?:?")
_ACCOUNT = re.compile("^(?:[账帐]户号码|[账帐]号):?")
_BANK = label("开户银行")
_HEADINGS = (_TITLE, _APPROVAL, _REVIEWED, _ACCOUNT_NAME, _QUALIFIES, _PERSON, _ACCOUNT, _BANK)
_LABELS = re.compile(
    "|".join(each.pattern for each in _HEADINGS[1:]) + "|编号|符合开|准予|发证机关|单位负责人"
)


def _read(page_text: PageText) -> Fields | None:
    seen = sum(map(page_text.has, _HEADINGS[1:]))
    if seen < (2 if page_text.has(_TITLE) else 5):
        return None

    def values(heading: re.Pattern[str]) -> Iterator[Passage]:
        return page_text.values(heading, _LABELS)

    fields = found(
        {
            "name": _company.read_holder(
                page_text, [*values(_REVIEWED), *values(_ACCOUNT_NAME)], _LABELS
            ),
            "representative": read_person(values(_PERSON)),
            "approval_number": read_words(values(_APPROVAL), re.compile("([JLZ][0-9]{13})")),
            "account_number": read_words(values(_ACCOUNT), re.compile("([0-9]{8,32})")),
        }
    )
    bank = paragraph(page_text, _BANK, _LABELS, fields.values())
    return fields | found({"bank": read_running_text(bank)})


KIND = Kind(
    "bank_permit",
    _read,
    needs=(("name",),),
    headings=_HEADINGS,
    rows={"name": _ACCOUNT_NAME},
    names_business=True,
)
