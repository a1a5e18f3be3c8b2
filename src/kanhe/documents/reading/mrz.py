"""The machine-readable zone of travel documents: ICAO Doc 9303, parts 3 to 7."""

import datetime
import itertools
import re
from typing import NamedTuple

DIGITS, LETTERS = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Layout(NamedTuple):
    """Where the fields are. Positions are indexes into all the lines joined together."""

    width: int
    classes: str
    """For each place: a letter (A), a digit (9), either (x) or the sex (s). Any may be "<"."""
    data_line: int
    name: slice
    number: slice
    nationality: slice
    birth: slice
    expiry: slice
    composite: tuple[slice, ...]
    """What the check digit at the end of the data line covers."""

    @property
    def lines(self) -> int:
        return len(self.classes) // self.width


def _two_lines(width: int) -> Layout:
    def at(start: int, end: int) -> slice:
        return slice(width + start, width + end)

    classes = "Ax" + "A" * (width - 2) + "x" * 9 + "9AAA" + "9999999s9999999" + "x" * (width - 28)
    composite = (at(0, 10), at(13, 20), at(21, width - 1))
    return Layout(
        width, classes, 1, slice(5, width), at(0, 9), at(10, 13), at(13, 19), at(21, 27), composite
    )


TD1 = Layout(
    30,
    "AxAAA" + "x" * 9 + "9" + "x" * 15 + "9999999s9999999AAA" + "x" * 11 + "9" + "A" * 30,
    1,
    *(slice(60, 90), slice(5, 14), slice(45, 48), slice(30, 36), slice(38, 44)),
    (slice(5, 30), slice(30, 37), slice(38, 45), slice(48, 59)),
)
LAYOUTS = {layout.width: layout for layout in (TD1, _two_lines(36), _two_lines(44))}


def check_digit(text: str) -> str:
    """The sum of the characters' values, weighted 7, 3, 1 in turn, modulo 10. A is 10."""
    values = (int(character, 36) if character.isalnum() else 0 for character in text)
    return str(
        sum(value * weight for value, weight in zip(values, itertools.cycle((7, 3, 1)))) % 10
    )


def passes(text: str) -> bool:
    """Whether `text` ends in its correct check digit. An unused field may be all fillers."""
    return text[-1] == check_digit(text[:-1]) or set(text) == {"<"}


def checked_places(layout: Layout, zone: str) -> dict[str, list[int]]:
    """For each check digit, the places that it covers, followed by its own."""
    places = range(len(zone))
    checks = {
        name: [*places[field], field.stop]
        for name, field in (
            ("document_number", layout.number),
            ("birth_date", layout.birth),
            ("valid_until", layout.expiry),
        )
    }
    # A long number on a card has a filler for its check digit, and goes on in the next field.
    if layout is TD1 and (rest := re.match("<([^<]{2,})", zone[14:30])):
        whole = [*places[layout.number], *places[15 : 15 + len(rest[1])]]
        # Belgium counts the filler in the check digit, and ICAO's example does not.
        with_filler = sorted([*whole, 14])
        belgian = zone[2:5] == "BEL" and not passes("".join(zone[i] for i in whole))
        checks["document_number"] = with_filler if belgian else whole
    if not zone.startswith("V"):  # Visas have no further check digits.
        if layout.width == 44:
            checks["personal_number"] = list(places[72:87])
        covered = [place for part in layout.composite for place in places[part]]
        checks["composite"] = [*covered, 2 * layout.width - 1]
    return checks


def failed_checks(zone: str) -> list[str]:
    """`zone` is the lines, separated by newlines."""
    layout, joined = LAYOUTS[zone.index("\n")], zone.replace("\n", "")
    checks = checked_places(layout, joined)
    return [
        name for name, places in checks.items() if not passes("".join(joined[i] for i in places))
    ]


def names(field: str) -> tuple[str, str]:
    """Surname and given names."""
    # In a long run of fillers, the recogniser may see a stray K or C.
    field = re.sub(r"(?<=<<<)[<KC]*$", "", field)
    surname, _, given = field.partition("<<")
    return " ".join(surname.replace("<", " ").split()), " ".join(given.replace("<", " ").split())


def has_no_expiry(digits: str) -> bool:
    """Cards that never expire have fillers, zeros or nines in place of a date."""
    return digits in ("<<<<<<", "000000", "999999")


def expiry_date(digits: str) -> datetime.date | None:
    return _date(digits, 1900 if digits >= "80" else 2000)  # The zone dates from 1980.


def birth_date(digits: str, expiry: datetime.date | None) -> datetime.date | None:
    latest = min(expiry or datetime.date.max, datetime.date.today())
    recent = _date(digits, 2000)
    return recent if recent and recent <= latest else _date(digits, 1900)


def _date(digits: str, century: int) -> datetime.date | None:
    try:
        return datetime.date(century + int(digits[:2]), int(digits[2:4]), int(digits[4:]))
    except ValueError:
        return None
