"""Assessments as a CSV or xlsx table, with a row for each document."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from kanhe._base.languages import Language
from kanhe._base.spreadsheets import escaped
from kanhe._base.text import printable
from kanhe.assessment.result import AssessedDocument, Assessment
from kanhe.documents.glossary import term

Cell = str | int | float | None

_FIELDS = ("credit_code", "name", "representative", "established", "id_number", "valid_until")
_HEADER = (
    *("submission", "decision", "risk", "error", "file", "page", "kind", "document_risk"),
    *_FIELDS,
    *("other_fields", "findings", "messages", "unchecked"),
)
_CHINESE_HEADER = ("系统结论", "证件名称", "识别内容", "未执行的检查")
_NO_DOCUMENT = AssessedDocument("", 0, "", None, {}, [])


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


def table_rows(assessments: Iterable[Assessment], language: Language) -> Iterator[Iterable[Cell]]:
    """Programs rely on the headings and the codes, so Chinese comes in further columns."""
    yield _HEADER + _CHINESE_HEADER * (language == "zh")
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
                *(_chinese_cells(each, document) if language == "zh" else ()),
            ]


def _chinese_cells(assessment: Assessment, document: AssessedDocument) -> list[str]:
    kind, fields = document.kind, document.fields.items()
    return [
        term(assessment.decision, "zh"),
        term(kind, "zh"),
        "；".join(f"{term(name, 'zh', kind)}：{term(value, 'zh')}" for name, value in fields),
        "；".join(f"{term(each.check, 'zh')}：{each.reason}" for each in assessment.unchecked),
    ]
