"""Parsing numbers in table cells. Whether 1,250 means 1250 or 1.25 depends on its column."""

import re
import unicodedata
from collections.abc import Iterable

_SPELLINGS = {
    point: re.compile(
        rf"[-+]?(?=[{point}]?\d)([1-9]\d{{0,2}}([{groups}]\d{{3}})+|\d*)([{point}]\d*)?(e[-+]?\d+)?%?"
    )
    for point, groups in ((".", ", '"), (",", ". '"))
}


class NumberColumn:
    def __init__(self, cells: Iterable[str]) -> None:
        self._points = set(_SPELLINGS)
        for cell in set(cells):
            self._points &= _readings(cell).keys() or self._points

    def __call__(self, cell: str) -> float:
        """A `ValueError` says what is wrong with the cell."""
        if not (readings := _readings(cell)):
            raise ValueError("is not a number")
        if "," not in _tidy(cell) and "." in readings and self._points != {","}:
            return readings["."]  # A point marks decimals, unless the column shows otherwise.
        values = {readings[each] for each in self._points & readings.keys() or readings}
        if len(values) > 1:
            raise ValueError(
                "could have a decimal comma or a thousands separator; write it with no comma"
            )
        return values.pop()


def _readings(cell: str) -> dict[str, float]:
    """The cell's value for each decimal mark with which it is a valid number."""
    text, readings = _tidy(cell), {}
    for point, spelling in _SPELLINGS.items():
        if spelling.fullmatch(text):
            plain = re.sub(rf"[^-+\de{point}]", "", text).replace(",", ".")
            readings[point] = float(plain) / (100 if text.endswith("%") else 1)
    return readings


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().replace("−", "-").replace(" %", "%")
