"""The side of the resident ID card that shows its issuer and term."""

import datetime
import re
from collections.abc import Iterator

from kanhe.documents import rules
from kanhe.documents.document import INDEFINITE, Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.kind import Kind, check_term, found
from kanhe.documents.reading.page_text import PageText, label
from kanhe.documents.reading.text_reading import read_term, skim_words
from kanhe.documents.values.dates import years_after

_TITLE = re.compile(rf"^.{{0,7}}({label('居民身份证').pattern}|居民居住证)$")
_ISSUER = label("签发机关")
_TERM = label("有效期限")
_LABELS = re.compile(f"{_ISSUER.pattern}|{_TERM.pattern}|签发次数|通行证")


def _read(page_text: PageText) -> Fields | None:
    if not (
        page_text.has(_ISSUER) + page_text.has(_TERM) >= 1
        if page_text.has(_TITLE)
        else _untitled(page_text)
    ):
        return None
    title = next(page_text.find(re.compile("居住证|临时")), None)
    fields = {
        "authority": skim_words(page_text.values(_ISSUER, _LABELS)),
        "permit": title
        and Field("residence" if title.text == "居住证" else "temporary", title.strip.box, (1.0,)),
    }
    return found(fields) | read_term(page_text, page_text.values(_TERM, _LABELS))


def _untitled(page_text: PageText) -> bool:
    return (
        page_text.has(_ISSUER)
        and page_text.has(_TERM)
        and page_text.has(re.compile("公安.?局"))
        and len(page_text.lines) < 9
    )


def years_of_term(document: Document) -> int | None:
    """5, 10 or 20; 0 if indefinite; None if it is none of these, or was not read for certain."""
    start, end = document.certain("valid_from"), document.certain("valid_until")
    if not start or not end:
        return None
    if end.value == INDEFINITE:
        return 0
    fits = (
        years for years in (5, 10, 20) if abs((years_after(start.date, years) - end.date).days) <= 1
    )
    return next(fits, None)


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from check_term(document, as_of, "valid_from")
    start, end = document.certain("valid_from"), document.certain("valid_until")
    regular = "permit" not in document.fields
    if regular and start and end and start.date <= end.date and years_of_term(document) is None:
        yield rules.ID_TERM_INVALID(end.box)


KIND = Kind(
    "id_card_back",
    _read,
    _check,
    needs=(("valid_until",),),
    in_colour=True,
    headings=(_TITLE, _ISSUER, _TERM),
)
