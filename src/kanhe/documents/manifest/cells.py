"""The spellings of labels, dates, codes and paths. A `ValueError` says what is wrong with one."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

import dateutil.parser

from kanhe.documents import numbers
from kanhe.documents.dates import DATE, date_of
from kanhe.documents.kinds import OTHER, all_kinds

_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "y", "forged", "是"), True),
    **dict.fromkeys(("0", "false", "no", "n", "genuine", "否"), False),
}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n"}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2}")
_ROUNDED = "was rounded by a spreadsheet; format the column as text and export it again"
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def label(cell: str) -> bool:
    word = unicodedata.normalize("NFKC", cell).lower()
    word = re.sub(r"(?<=^[01])([.,]0*)?(e\+0+)?$", "", word)
    if word not in _LABELS:
        raise ValueError("is not a label; use 0 for genuine, 1 for forged, or leave it empty")
    return _LABELS[word]


def kind(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.lower()).replace("license", "licence")
    if name not in (known := [*all_kinds(), OTHER]):
        raise ValueError(f"is not a kind; use one of {', '.join(known)}")
    return name


def identifier(cell: str) -> str:
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", cell):
        raise ValueError(_ROUNDED)
    return cell


def code(cell: str) -> str:
    tidy = numbers.tidy_code(identifier(cell))
    valid = numbers.is_credit_code(tidy) or numbers.is_id_number(tidy)
    if re.fullmatch(r"\d{15}000", tidy) and not valid:
        raise ValueError(_ROUNDED)
    return tidy


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """What a column of dates shows about its order, if it shows anything."""
    pairs = [found.groups() for cell in cells if (found := _DAY_AND_MONTH.match(cell))]
    day_first, month_first = (any(int(pair[i]) > 12 for pair in pairs) for i in (0, 1))
    return day_first if day_first != month_first else None


def date(cell: str, day_first: bool | None = None) -> datetime.date:
    text = unicodedata.normalize("NFKC", cell)
    if (found := DATE.match(re.sub(r"(?<=\D) | (?=[年月日])", "", text))) and (
        day := date_of(found)
    ):
        return day
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # A spreadsheet's day number.
        return _EXCEL_EPOCH + datetime.timedelta(int(text[:5]))
    if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Unix time, in seconds or milliseconds.
        return datetime.datetime.fromtimestamp(int(text[:10]), datetime.UTC).date()
    numeric = _DAY_AND_MONTH.match(text)
    orders = [False] if not numeric else [True, False] if day_first is None else [day_first]
    try:
        if found:
            raise ValueError
        # A part that the cell lacks would be taken from the default, so two defaults expose it.
        defaults = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        days = [
            {
                dateutil.parser.parse(text, dayfirst=order, default=each, ignoretz=True).date()
                for each in defaults
            }
            for order in orders
        ]
        if any(len(each) > 1 for each in days):
            raise ValueError
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date; write it as 2024-05-21") from None
    if len(readings := set.union(*days)) > 1:
        raise ValueError("could have the day or the month first; write it as 2024-05-21")
    return readings.pop()


class Paths:
    """Finds files from a manifest's folder, also when their paths were written on Windows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._windows_folder: PureWindowsPath | None = None

    def __call__(self, cell: str) -> Path:
        written = PureWindowsPath(cell.strip('"'))
        if "\\" not in cell and not written.drive:
            return self._folder / cell
        if not written.drive:
            return self._folder / written.as_posix()
        # The first file that is found shows which Windows folder this one is a copy of.
        if self._windows_folder is None:
            found = (
                each
                for each in reversed(written.parents)
                if _exists(self._folder / written.relative_to(each).as_posix())
            )
            self._windows_folder = next(found, None)
        if self._windows_folder is None or not written.is_relative_to(self._windows_folder):
            raise ValueError("is a path on another computer; write it relative to the manifest")
        return self._folder / written.relative_to(self._windows_folder).as_posix()


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
