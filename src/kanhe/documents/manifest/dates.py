"""Parsing dates in table cells. An ambiguous date is refused, never guessed."""

import datetime
import re
import unicodedata
from collections.abc import Iterable

import dateutil.parser

from kanhe._base.languages import Bilingual
from kanhe.documents.values.dates import DATE, date_of

_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_THREE_NUMBERS = re.compile(r"(?<![\d:])(\d\d?)[-./, ]+(\d\d?)[-./, ]+(\d{4}|\d\d?)(?![\d:])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_ORDERS = ("ymd", "dmy", "mdy")
_ADVICE = Bilingual("{}; write it as 2024-05-21", "{}，请写成 2024-05-21 的形式")
_NO_DATE = _ADVICE.fill(Bilingual("is not a date", "不是有效的日期"))
_NO_YEAR = _ADVICE.fill(
    Bilingual("does not show which digits are the year", "无法确定哪几位是年份")
)
_YEAR_OR_DAY = _ADVICE.fill(
    Bilingual("could have the year or the day first", "无法确定是年在前还是日在前")
)
_DAY_OR_MONTH = _ADVICE.fill(
    Bilingual("could have the day or the month first", "无法确定是日在前还是月在前")
)


class DateColumn:
    """Parses dates, and infers the order of day, month and year from the whole column."""

    def __init__(self, cells: Iterable[str]) -> None:
        # Keyed by whether the year has four digits: 21/05/2024 says nothing about 24/5/21.
        self._orders = {True: set(_ORDERS), False: set(_ORDERS)}
        self._known: dict[str, datetime.date] = {}
        for cell in set(cells):
            if (parts := _three_numbers(_tidy(cell))) and (orders := _possible_orders(parts)):
                self._orders[len(parts[2]) == 4] &= orders

    def __call__(self, cell: str) -> datetime.date:
        """A `ValueError` says what is wrong with the cell."""
        if cell not in self._known:
            self._known[cell] = self._date(_tidy(cell))
        return self._known[cell]

    def _date(self, text: str) -> datetime.date:
        if found := DATE.match(text):
            if day := date_of(found):
                return day
            raise ValueError(_NO_DATE)
        if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # A spreadsheet's day number.
            return _EXCEL_EPOCH + datetime.timedelta(int(text[:5]))
        if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Unix time, in seconds or milliseconds.
            return datetime.datetime.fromtimestamp(int(text[:10]), datetime.UTC).date()
        if parts := _three_numbers(text):
            return self._in_order(parts)
        day = _parsed(text)
        if not (_MONTH_NAME.search(text) or text.startswith(str(day.year))):
            raise ValueError(_NO_YEAR)
        return day

    def _in_order(self, parts: tuple[str, ...]) -> datetime.date:
        possible = _possible_orders(parts)
        orders = possible & self._orders[len(parts[2]) == 4] or possible
        readings = {tuple(parts[order.index(each)] for each in "ymd") for order in orders}
        if len({tuple(map(int, each)) for each in readings}) > 1:
            raise ValueError(_YEAR_OR_DAY if "ymd" in orders else _DAY_OR_MONTH)
        try:
            year, month, day = readings.pop()
            spelling = "%Y-%m-%d" if len(year) == 4 else "%y-%m-%d"
            return datetime.datetime.strptime(f"{year}-{month}-{day}", spelling).date()
        except (KeyError, ValueError):
            raise ValueError(_NO_DATE) from None


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell)
    text = re.sub(r"(?<=[-./年月]) +| +(?=[-./年月日])", "", text)
    return re.sub(r"^(?=\d\d年)", "20", text)


def _three_numbers(text: str) -> tuple[str, ...] | None:
    if re.match(r"\d{4}", text) or _MONTH_NAME.search(text):
        return None
    return found.groups() if (found := _THREE_NUMBERS.search(text)) else None


def _possible_orders(parts: tuple[str, ...]) -> set[str]:
    """The orders in which the month is 1 to 12 and the day is 1 to 31.

    The calendar is not consulted, or one mistyped 24/2/30 would change the whole column's order.
    """
    return {
        order
        for order in _ORDERS
        for year, month, day in [(parts[order.index(each)] for each in "ymd")]
        if len(year) > 1 and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    }


def _parsed(text: str) -> datetime.date:
    # A part that the cell lacks would be taken from the default, so two defaults expose it.
    defaults = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
    try:
        (day,) = {
            dateutil.parser.parse(text, default=each, ignoretz=True).date() for each in defaults
        }
    except (ValueError, ArithmeticError):
        raise ValueError(_NO_DATE) from None
    return day
