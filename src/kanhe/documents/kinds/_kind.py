"""What a kind of document provides, and the checks that several kinds share."""

import datetime
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.reading.page_text import Line, PageText


@dataclass(frozen=True)
class Kind:
    name: str
    read: Callable[[PageText], Fields | None]
    """The fields, or None if the page shows no document of this kind."""
    check: Callable[[Document, datetime.date], Iterator[RawFinding]]
    needs: tuple[tuple[str, ...], ...]
    """One field of each group must be legible, or the merchant is asked for a better picture."""
    wants: tuple[str, ...] = ()
    """Further fields. If one is missing, the page is magnified and read again."""
    skips: Callable[[PageText, Line], bool] = lambda page_text, line: False
    """Whether the lines skimmed so far show that `line` is not worth reading."""
    fallback: bool = False
    """Whether to try this kind only on a page where no other kind was found."""


def found(fields: Mapping[str, Field | None]) -> Fields:
    return {name: field for name, field in fields.items() if field}


def check_term(document: Document, as_of: datetime.date, *beginnings: str) -> Iterator[RawFinding]:
    """Check expiry, and that no date field in `beginnings` is after `as_of` or the term's end."""
    end = document.certain("valid_until")
    starts = [field for name in beginnings if (field := document.certain(name))]
    if end and any(start.date > end.date for start in starts):
        yield rules.DATES_OUT_OF_ORDER(end.box)
    elif (end := document.legible("valid_until")) and end.date < as_of:
        yield rules.EXPIRED(end.box, end.value)
    if starts and (latest := max(starts, key=lambda start: start.date)).date > as_of:
        # It may be tomorrow already where the document was issued.
        ahead = latest.date - datetime.timedelta(1) > datetime.date.today()
        yield (rules.DATE_IN_FUTURE if ahead else rules.DATE_AFTER_SUBMISSION)(
            latest.box, latest.value
        )
