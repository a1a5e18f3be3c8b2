"""A CSV file as rows of text, read as a stream."""

import codecs
import csv
from collections.abc import Iterator
from itertools import filterfalse, islice
from pathlib import Path

import charset_normalizer

_SAMPLE_LINES = 5000
_UNKNOWN_ENCODING = "its text is not UTF-8, UTF-16 or GBK; save it as CSV UTF-8"


def splittings(path: Path) -> Iterator[Iterator[list[str]]]:
    """The table, split by each possible delimiter. The caller picks the one with the headings."""
    encoding = _encoding(path)
    return (_rows(path, encoding, delimiter) for delimiter in ",;\t|")


def _encoding(path: Path) -> str:
    # Lines of ASCII say nothing about the encoding, and a file may begin with millions of them.
    with path.open(encoding="latin-1") as lines:
        sample = "".join(islice(filterfalse(str.isascii, lines), _SAMPLE_LINES)).encode("latin-1")
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    found = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "gb18030"], threshold=10)
    if (best := found.best()) is None:
        raise ValueError(_UNKNOWN_ENCODING)
    return best.encoding


def _rows(path: Path, encoding: str, delimiter: str) -> Iterator[list[str]]:
    """Raise on an unclosed quote, which would silently swallow every later row."""
    lines_of_row: list[str] = []

    def lines() -> Iterator[str]:
        with path.open(encoding=encoding) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            for line in file:
                lines_of_row.append(line)
                yield line

    number = 1
    try:
        for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if "\n" in "".join(row) and "".join(lines_of_row).count('"') % 2:
                break
            yield row
            lines_of_row.clear()
            number += 1
        else:
            return
    except UnicodeError:
        raise ValueError(_UNKNOWN_ENCODING) from None
    except csv.Error:  # In a large file, the open cell reaches the limit on a cell's size.
        if len(lines_of_row) < 2:
            raise
    raise ValueError(f"a quote in row {number} is never closed")
