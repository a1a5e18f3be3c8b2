"""Keeping text as text in a CSV file that a spreadsheet may open, and getting it back."""

import re

from kanhe._base.text import printable

_FORMULA = r"\s*[-=+@＝＋－＠].*"
_RISKY = re.compile(rf"'*({_FORMULA}|\d{{12,}})|'+\d+")
_ESCAPED = re.compile(rf"'('*(?:{_FORMULA}|\d+))|=\"([^\"]*)\"")


def escaped(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text, or rounding a long number."""
    text = printable(text)
    return f"'{text}" if _RISKY.fullmatch(text) else text


def unescaped(cell: str) -> str:
    """Undoes `escaped`, and the form ="007" that other exports use."""
    found = _ESCAPED.fullmatch(cell)
    return (found[1] or found[2]) if found else cell
