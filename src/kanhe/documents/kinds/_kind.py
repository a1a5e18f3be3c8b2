"""What a kind of document provides, and the checks that several kinds share."""

import datetime
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import Rule, Sign
from kanhe.documents.reading.page_text import Line, Sheet

EXPIRED = Rule("expired", "low", "The document expired on {}.", "证件已于 {} 过期。", resubmit=True)
DATES_OUT_OF_ORDER = Rule(
    "dates_out_of_order",
    "high",
    "The document's term ends before it begins.",
    "证件的有效期截止日早于起始日。",
)
DATE_IN_FUTURE = Rule(
    "date_in_future",
    "high",
    "The document is dated {}, which is in the future.",
    "证件上的日期 {} 尚未到来。",
)
DATE_AFTER_SUBMISSION = Rule(
    "date_after_submission",
    "low",
    "The document is dated {}, after the date that it is assessed for.",
    "证件上的日期 {} 晚于评估基准日。",
)


@dataclass(frozen=True)
class Kind:
    name: str
    read: Callable[[Sheet], Fields | None]
    """The fields, or None if the sheet shows no document of this kind."""
    check: Callable[[Document, datetime.date], Iterator[Sign]]
    needs: tuple[tuple[str, ...], ...]
    """One field of each group must be legible, or the merchant is asked for a better picture."""
    wants: tuple[str, ...] = ()
    """Further fields whose absence is worth a closer look."""
    skips: Callable[[Sheet, Line], bool] = lambda sheet, line: False
    """Whether the lines skimmed so far show that `line` is not worth reading."""
    fallback: bool = False
    """Tried only on a sheet that no other kind claims."""


def found(fields: Mapping[str, Field | None]) -> Fields:
    return {name: field for name, field in fields.items() if field}


def check_term(document: Document, as_of: datetime.date, *beginnings: str) -> Iterator[Sign]:
    """Expiry, and that none of the fields `beginnings` lies in the future or after the end."""
    end = document.certain("valid_until")
    starts = [field for name in beginnings if (field := document.certain(name))]
    if end and any(start.date > end.date for start in starts):
        yield DATES_OUT_OF_ORDER(end.box)
    elif (end := document.legible("valid_until")) and end.date < as_of:
        yield EXPIRED(end.box, end.value)
    if starts and (latest := max(starts, key=lambda start: start.date)).date > as_of:
        # It may be tomorrow already where the document was issued.
        ahead = latest.date - datetime.timedelta(1) > datetime.date.today()
        yield (DATE_IN_FUTURE if ahead else DATE_AFTER_SUBMISSION)(latest.box, latest.value)
