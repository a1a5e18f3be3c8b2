"""From a CSV or xlsx file to rows of text under known headings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kanhe._base.errors import InputError
from kanhe._base.files import open_file
from kanhe._base.spreadsheets import unescaped
from kanhe.documents.manifest.delimited import splittings
from kanhe.documents.manifest.workbooks import TooLarge, worksheets

_TITLE_ROWS = 30
_XLSX, _OLD_EXCEL = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_SEPARATORS = re.compile(r"[\s_-]+")


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: dict[str, str]
    """By heading. Empty cells are left out."""
    overflows: bool


class MissingColumn(InputError):
    """No row of a table has all the headings that are needed."""


def iter_table(
    path: Path, what: str, needed: Sequence[str], aliases: Mapping[str, str], limit: int | None
) -> Iterator[Row]:
    """Yield the rows below a table's headings, without holding the file in memory.

    A fault in the file raises `InputError` when it is reached, which may be after many rows.

    Args:
        path: A CSV or xlsx file.
        what: What errors call the file, such as "the manifest".
        needed: The headings by which the header row is found. There must be at least one.
        aliases: The usual heading for each other spelling. If several columns could have one
            heading, the usual spelling wins, and then the alias that is listed first. The other
            columns keep their own names.
        limit: The largest size of the file, in bytes.

    Example:
        for row in iter_table(path, "the registry", ["code"], {"信用代码": "code"}, 1 << 30):
            print(row.cells.get("code"))
    """
    aliases = {column_name(alias): heading for alias, heading in aliases.items()}
    closest: list[str] = []
    with open_file(path, what, limit=limit) as file:
        if (start := file.read(4)) == _OLD_EXCEL:
            raise InputError(f"{path} is an old or encrypted workbook; save it as xlsx or CSV")
        try:
            for table in worksheets(file) if start == _XLSX else splittings(path):
                for number, cells in islice(numbered := enumerate(table, 1), _TITLE_ROWS):
                    if set(needed) <= set(headings := _headings(cells, aliases)):
                        _refuse_repeats(headings, f"{path}, row {number}")
                        yield from _rows(numbered, headings, needed[0], aliases)
                        return
                    closest = max(closest, headings, key=lambda each: len({*needed} & {*each}))
        except TooLarge as error:
            raise InputError(f"{what} {path} {error}; save it as CSV") from None
        except InputError:
            raise
        except Exception as error:  # openpyxl raises many types on damaged input.
            raise InputError(f"{what} {path} is not readable CSV or xlsx: {error}") from None
    missing = " and ".join(f"'{name}'" for name in needed if name not in closest)
    raise MissingColumn(f"{what} {path} has no column {missing}")


def _headings(cells: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    names = list(map(column_name, cells))
    for alias, heading in aliases.items():
        if alias in names and heading not in names:
            names = [heading if name == alias else name for name in names]
    return names


def _refuse_repeats(headings: list[str], place: str) -> None:
    for heading in filter(None, headings):
        if headings.count(heading) > 1:
            raise InputError(f"{place}: two columns are called '{heading}'")


def _rows(
    rows: Iterable[tuple[int, list[str]]], headings: list[str], key: str, aliases: Mapping[str, str]
) -> Iterator[Row]:
    """Without empty rows and repeats of the header. One cell shows which rows could be repeats."""
    spellings = {key, *(alias for alias, heading in aliases.items() if heading == key)}
    for number, raw in rows:
        cells = list(map(_cell, raw))
        named = {h: cell for h, cell in zip(headings, cells, strict=False) if h and cell}
        if column_name(named.get(key, "")) in spellings and _headings(cells, aliases) == headings:
            continue
        if any(cells):
            yield Row(number, named, any(cells[len(headings) :]))


def column_name(cell: str) -> str:
    return _SEPARATORS.sub("_", unicodedata.normalize("NFKC", _cell(cell)).lower())


def _cell(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b\x1a").strip()
    return unescaped(cell) if cell.startswith(("'", "=")) else cell
