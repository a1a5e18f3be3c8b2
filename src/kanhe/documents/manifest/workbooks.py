"""The sheets of an xlsx file as rows of text."""

import datetime
import os
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from kanhe.documents.limits import MAX_WORKBOOK_BYTES

_MOST_ROWS, _MOST_CELLS = 1 << 20, 100_000_000  # The first is Excel's own limit.
_SMALL_WORKBOOK, _MOST_PACKED = 16 << 20, 50  # Real workbooks unpack to 5 to 25 times their size.


class TooLarge(Exception):
    """A workbook that is small on disk and huge inside."""


def worksheets(file: BinaryIO) -> Iterator[Iterator[list[str]]]:
    import openpyxl  # Imported here, as CSV does not need it.

    # `zipfile` never unpacks more than the stated sizes, so their sum is a safe bound.
    unpacked = sum(each.file_size for each in zipfile.ZipFile(file).infolist())
    limit = min(MAX_WORKBOOK_BYTES, max(_SMALL_WORKBOOK, _MOST_PACKED * file.seek(0, os.SEEK_END)))
    if unpacked > limit:
        raise TooLarge(f"unpacks to {unpacked >> 20} MiB, over its limit of {limit >> 20} MiB")
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        sheet.reset_dimensions()
        yield _sheet_rows(sheet.iter_rows(values_only=True))


def _sheet_rows(rows: Iterable[Sequence[object]]) -> Iterator[list[str]]:
    """The rows as text, within limits: a tiny file can place a cell millions of rows down."""
    cells = 0
    for number, row in enumerate(rows, 1):
        if number > _MOST_ROWS or (cells := cells + len(row)) > _MOST_CELLS:
            raise TooLarge(f"spans more than {_MOST_ROWS:,} rows or {_MOST_CELLS:,} cells")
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
