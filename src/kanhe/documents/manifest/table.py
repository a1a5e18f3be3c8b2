"""From a CSV or xlsx file to rows of text under known headings."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from kanhe._base.errors import InputError
from kanhe._base.files import read_file
from kanhe._base.spreadsheets import unescaped
from kanhe.documents.limits import MAX_MANIFEST_BYTES, MAX_WORKBOOK_BYTES

_NEEDED = ("submission", "file")
_TITLE_ROWS = 30
_MOST_ROWS, _MOST_CELLS = 1 << 20, 100_000_000  # The first is Excel's own limit.
_SMALL_WORKBOOK, _MOST_PACKED = 16 << 20, 50  # Real workbooks unpack to 5 to 25 times their size.
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: dict[str, str]
    overflows: bool


class _TooLarge(Exception):
    """A workbook that is small on disk and huge inside."""


def read_table(path: Path) -> list[Row]:
    data = read_file(path, "the manifest", limit=MAX_MANIFEST_BYTES)
    if data.startswith(_OLD_EXCEL):
        raise InputError(f"{path} is an old or encrypted workbook; save it as xlsx or CSV")
    closest: list[str] = []
    try:
        for table in _worksheets(data) if data.startswith(b"PK\3\4") else _splittings(data):
            for number, cells in islice(numbered := enumerate(table, 1), _TITLE_ROWS):
                headings = list(map(column_name, cells))
                if set(_NEEDED) <= set(headings):
                    return _rows(path, number, headings, numbered)
                closest = max(closest, headings, key=lambda each: len(set(_NEEDED) & set(each)))
    except _TooLarge as error:
        raise InputError(f"the manifest {path} {error}; save it as CSV") from None
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many types on damaged input.
        raise InputError(f"the manifest {path} is not readable CSV or xlsx: {error}") from None
    missing = " and ".join(f"'{name}'" for name in _NEEDED if name not in closest)
    raise InputError(f"the manifest {path} has no column {missing}")


def _rows(
    path: Path, number: int, headings: list[str], rest: Iterable[tuple[int, list[str]]]
) -> list[Row]:
    for heading in filter(None, headings):
        if headings.count(heading) > 1:
            raise InputError(f"{path}, row {number}: two columns are called '{heading}'")
    rows = []
    for number, raw in rest:
        cells = list(map(_cell, raw))
        if any(cells) and list(map(column_name, cells)) != headings:
            named = {h: cell for h, cell in zip(headings, cells, strict=False) if h and cell}
            rows.append(Row(number, named, any(cells[len(headings) :])))
    return rows


def _splittings(data: bytes) -> Iterator[Iterator[list[str]]]:
    """The table, split by each possible delimiter. The caller picks the one with the headings."""
    encodings = ["utf_8", "gb18030", "utf_16"]
    text = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=10).best()
    if text is None:
        raise ValueError("its text is not UTF-8, UTF-16 or GBK; save it as CSV UTF-8")
    for delimiter in ",;\t|":
        lines = io.StringIO(str(text), newline=None)
        yield _whole_lines(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), lines)


def _whole_lines(rows: Iterator[list[str]], lines: io.StringIO) -> Iterator[list[str]]:
    """Raise on an unclosed quote, which would silently swallow every later row."""
    start = 0
    for number, row in enumerate(rows, 1):
        end = lines.tell()
        if any("\n" in cell for cell in row) and lines.getvalue().count('"', start, end) % 2:
            raise ValueError(f"a quote in row {number} is never closed")
        start = end
        yield row


def _worksheets(data: bytes) -> Iterator[Iterator[list[str]]]:
    import openpyxl  # Imported here, as CSV does not need it.

    # `zipfile` never unpacks more than the stated sizes, so their sum is a safe bound.
    unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist())
    limit = min(MAX_WORKBOOK_BYTES, max(_SMALL_WORKBOOK, _MOST_PACKED * len(data)))
    if unpacked > limit:
        raise _TooLarge(f"unpacks to {unpacked >> 20} MiB, over its limit of {limit >> 20} MiB")
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        sheet.reset_dimensions()
        yield _sheet_rows(sheet.iter_rows(values_only=True))


def _sheet_rows(rows: Iterable[Sequence[object]]) -> Iterator[list[str]]:
    """The rows as text, within limits: a tiny file can place a cell millions of rows down."""
    cells = 0
    for number, row in enumerate(rows, 1):
        if number > _MOST_ROWS or (cells := cells + len(row)) > _MOST_CELLS:
            raise _TooLarge(f"spans more than {_MOST_ROWS:,} rows or {_MOST_CELLS:,} cells")
        texts, left = [], len(row) - row.count(None)
        for value in row:
            if not left:
                break
            texts.append(_text(value))
            left -= value is not None
        yield texts


def _text(value: object) -> str:
    if isinstance(value, datetime.date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A spreadsheet keeps 15 digits. Showing more would hide that the rest are lost.
        return f"{value:.15g}"
    return "" if value is None else str(value)


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", _cell(cell)).lower())


def _cell(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b\x1a").strip()
    return unescaped(cell)
