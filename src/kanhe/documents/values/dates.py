"""Dates as Chinese documents print them."""

import datetime
import re

_NUMERAL = "0-9〇○零OoО一二三四五六七八九十"
DATE = re.compile(
    rf"([12一二][{_NUMERAL}]{{3}})[年.,/·-]([{_NUMERAL}]{{1,2}})[月.,/·-]"
    rf"([0-9Oo]{{1,2}}(?=[^0-9]|$|[12][0-9]{{3}})|[一二三四五六七八九十廿卅]{{1,3}})"
)
ENDLESS = re.compile(r"长期|[永水]久|永续|不约定|无固定|无期限|[*※★×]{2,}|至[*※★×]|至[.·•]{3}")

_DIGITS = str.maketrans("〇○零OoО一二三四五六七八九", "000000123456789")


def date_of(found: re.Match[str]) -> datetime.date | None:
    """The date that a match of `DATE` spells, if the calendar has it."""
    try:
        date = datetime.date(*map(_number, found.groups()))
    except ValueError:
        return None
    return date if 1900 <= date.year < 2200 else None


def years_after(date: datetime.date, years: int) -> datetime.date:
    """29 February goes to 1 March in a year that lacks it."""
    return date.replace(year=date.year + years, day=1) + datetime.timedelta(date.day - 1)


def age_on(birth: datetime.date, date: datetime.date) -> int:
    return date.year - birth.year - ((date.month, date.day) < (birth.month, birth.day))


def _number(numeral: str) -> int:
    tens, ten, units = (
        numeral.replace("廿", "2十").replace("卅", "3十").translate(_DIGITS).partition("十")
    )
    return int(tens or 1) * 10 + int(units or 0) if ten else int(tens)
