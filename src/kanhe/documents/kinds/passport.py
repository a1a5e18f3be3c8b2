"""Passports, and the cards and visas that share their machine-readable zone."""

import datetime
import re
from collections.abc import Iterator, Sequence

from kanhe.documents import rules
from kanhe.documents.document import INDEFINITE, Document, Field, Fields
from kanhe.documents.findings import RawFinding
from kanhe.documents.kind import Kind, check_term, found
from kanhe.documents.reading import mrz
from kanhe.documents.reading.code_reading import AGREED
from kanhe.documents.reading.mrz_reading import read_zone
from kanhe.documents.reading.page_text import PageText

_SEXES = {"M": "male", "F": "female"}


def _read(page_text: PageText) -> Fields | None:
    if (zone := read_zone(page_text)) is None:
        return None
    layout, text = zone.layout, zone.text
    checks, places = mrz.checked_places(layout, text), range(len(text))

    def field(value: object, at: Sequence[int], pinyin: bool = False) -> Field | None:
        least = round(min((zone.confidences[i] for i in at if text[i] != "<"), default=0), 3)
        return Field(str(value), zone.box, (least,) * len(str(value)), pinyin) if value else None

    def country(at: Sequence[int]) -> Field | None:
        code = "".join(text[i] for i in at).replace("<", "")
        # Germany's "D" is the only code of one letter.
        return field("D" if code == "O" else code, at)

    def plain(at: Sequence[int]) -> Field | None:
        return field("".join(text[i] for i in at).replace("<", ""), at)

    surname, given = mrz.names(text[layout.name])
    name = " ".join(filter(None, (surname, given)))
    name_places = places[layout.name][: len(name) + 1]
    expiry, sex = mrz.expiry_date(text[layout.expiry]), layout.expiry.start - 1
    endless = mrz.has_no_expiry(text[layout.expiry])
    lines = [text[start : start + layout.width] for start in places[:: layout.width]]
    checked = [place for each in checks.values() for place in each]
    # Hong Kong and Macao also issue as CHN, in other spellings and with other numbers.
    mainland = text[2:5] == "CHN" and text[layout.number.start] in "EGDSP"
    return found(
        {
            "document_type": plain(places[:2]),
            "issuing_state": country(places[2:5]),
            "document_number": plain(checks["document_number"][:-1]),
            "name": field(name, name_places, mainland),
            "surname": field(surname, name_places),
            "given_names": field(given, name_places),
            "nationality": country(places[layout.nationality]),
            "birth_date": field(mrz.birth_date(text[layout.birth], expiry), checks["birth_date"]),
            "sex": field(_SEXES.get(text[sex]), [sex]),
            "valid_until": field(INDEFINITE if endless else expiry, checks["valid_until"]),
            "mrz": field("\n".join(lines), checked) if min(zone.confidences[:2]) else None,
        }
    )


def _check(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    yield from check_term(document, as_of, "birth_date")
    zone = document.fields.get("mrz")
    if zone and min(zone.confidences) >= AGREED and (failed := mrz.failed_checks(zone.value)):
        yield rules.MRZ_CHECK_FAILED(zone.box, ", ".join(failed))


KIND = Kind(
    "passport",
    _read,
    _check,
    needs=(("document_number",), ("name",), ("valid_until",), ("mrz",)),
    in_colour=True,
    headings=(re.compile(r"^[PVIAC].{4}[A-Z<]*<<"), re.compile(r"[0-9]{7}[MFX<][0-9]{7}")),
    fallback=True,
)
