"""What a kind of document provides, and the checks that several kinds share."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reading.page_text import Line, PageText


@dataclass(frozen=True)
class Kind:
    """A kind of document: how to read it, and what to check.

    Args:
        name: Its name in results, policies and manifests.
        read: Gives the fields, or None if the page shows no document of this kind. It runs in a
            confined worker process, which can open no file and no connection.
        check: Gives the findings of a document on a given day.
        needs: One field of each group must be legible, or a better picture is asked for.
        wants: Further fields. If one is missing, the page is magnified and read again.
        headings: Labels that each such document prints once. They divide a page that has several.
        rows: The label of each field that must not be hidden under a bar or a mosaic.
        in_colour: Whether the original has colour, so that a grey picture is a photocopy.
        names_business: Whether its field `name` must be the business on the licence.
        also_needs: Gives the further fields that a document with these fields must have.
        finish: Slow work that is done once: further fields, and findings from the pixels.
        skips: Whether the lines that were read so far show that a line is not worth reading.
        fallback: Whether to try this kind only on a page where no other kind was found.

    Example:
        permit = kanhe.plugins.Kind("tobacco_permit", read_permit, needs=(("name",),))
    """

    name: str
    read: Callable[[PageText], Fields | None]
    check: Callable[[Document, datetime.date], Iterable[RawFinding]] = lambda document, day: ()
    needs: tuple[tuple[str, ...], ...] = ()
    wants: tuple[str, ...] = ()
    headings: tuple[re.Pattern[str], ...] = ()
    rows: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    in_colour: bool = False
    names_business: bool = False
    also_needs: Callable[[Fields], Iterable[str]] = lambda fields: ()
    finish: Callable[[PageText, Document, ReadingOptions], Document] = lambda text, read, _: read
    skips: Callable[[PageText, Line], bool] = lambda page_text, line: False
    fallback: bool = False

    def missing(self, fields: Fields) -> list[str]:
        """The needed fields that are not legible among `fields`."""
        document = Document(self.name, fields)
        groups = [*self.needs, *((name,) for name in self.also_needs(fields))]
        return [group[0] for group in groups if not any(map(document.legible, group))]


def found(fields: Mapping[str, Field | None]) -> Fields:
    return {name: each for name, each in fields.items() if each}


def end_of_term(fields: Fields) -> list[str]:
    """For `also_needs`: a term that has a start must have an end, or hiding the end would pay."""
    return ["valid_until"] if fields.keys() & {"valid_from", "valid_until"} else []


def check_term(document: Document, as_of: datetime.date, *beginnings: str) -> Iterator[RawFinding]:
    """Check expiry, and that no date field in `beginnings` is after `as_of` or the term's end."""
    end = document.certain("valid_until")
    starts = [each for name in beginnings if (each := document.certain(name))]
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
