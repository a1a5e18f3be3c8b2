"""Assessments as a file: JSON lines, or a table with a row for each document."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from kanhe._base.errors import UsageError
from kanhe._base.files import atomic_file
from kanhe._base.outputs import prepare_output
from kanhe._base.spreadsheets import escaped
from kanhe._base.text import printable
from kanhe.assessment.result import AssessedDocument, Assessment

Cell = str | int | float | None

_FIELDS = ("credit_code", "name", "representative", "established", "id_number", "valid_until")
_HEADER = (
    *("submission", "decision", "risk", "error", "file", "page", "kind", "document_risk"),
    *_FIELDS,
    *("other_fields", "findings", "messages", "unchecked"),
)
_NO_DOCUMENT = AssessedDocument("", 0, "", None, {}, [])


def export(assessments: Iterable[Assessment], path: Path | str) -> None:
    """Write assessments to a file. The file appears only when it is complete.

    Args:
        assessments: The results to write.
        path: Its extension chooses the format. `.csv` and `.xlsx` give a row for each document.
            `.jsonl` and `.json` give one line of JSON for each submission.

    Example:
        kanhe.export([kanhe.assess("licence.jpg")], "results.xlsx")
    """
    path = Path(path)
    if (ending := path.suffix.lower()) not in (".csv", ".xlsx", ".jsonl", ".json"):
        raise UsageError(f"{path} must end in .csv, .xlsx or .jsonl")
    prepare_output(path)
    with atomic_file(path) as file:
        if ending.startswith(".json"):
            file.writelines(f"{each.to_json()}\n".encode() for each in assessments)
        else:
            (write_csv if ending == ".csv" else write_xlsx)(_rows(assessments), file)


def write_csv(rows: Iterable[Iterable[Cell]], file: BinaryIO) -> None:
    # Without the byte-order mark, Chinese Excel reads UTF-8 as GBK.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
    text.detach()


def write_xlsx(rows: Iterable[Iterable[Cell]], file: BinaryIO) -> None:
    import openpyxl  # Imported here, as the other formats do not need it.
    from openpyxl.cell import WriteOnlyCell

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("assessments")
    sheet.freeze_panes = "A2"

    def cell(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, printable(value))
        text.data_type = "s"  # openpyxl takes text that starts with "=" for a formula.
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    workbook.save(file)


def _escape_formula(value: Cell) -> Cell:
    """Escape text that a spreadsheet would run as a formula."""
    return escaped(value) if isinstance(value, str) else value


def _rows(assessments: Iterable[Assessment]) -> Iterator[Iterable[Cell]]:
    yield _HEADER
    for each in assessments:
        for document in each.documents or [_NO_DOCUMENT]:
            findings, fields = [*each.findings, *document.findings], document.fields
            yield [
                *(each.submission, each.decision, each.risk, each.error),
                *(document.file, document.page or None, document.kind, document.risk),
                *map(fields.get, _FIELDS),
                "; ".join(f"{name}: {fields[name]}" for name in fields if name not in _FIELDS),
                "; ".join(finding.code for finding in findings),
                " ".join(finding.message for finding in findings),
                "; ".join(skipped.check for skipped in each.unchecked),
            ]
