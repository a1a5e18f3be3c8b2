"""From rows to submissions. A bad row spoils its own submission and no other."""

import datetime
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from kanhe._base.errors import InputError
from kanhe._base.languages import Bilingual
from kanhe.documents.limits import MAX_MANIFEST_BYTES
from kanhe.documents.manifest import cells, chinese
from kanhe.documents.manifest.dates import DateColumn
from kanhe.documents.manifest.table import MissingColumn, Row, iter_table
from kanhe.documents.submission import Declared, Submission, Upload, merchant_key

T = TypeVar("T")
_log = logging.getLogger(__name__)

_NEEDED = ("submission", "file")
_PERSONAL = ("declared_name", "declared_code", "declared_person")
_KNOWN = {"submission", "file", "label", "submission_label", "merchant", "kind", "submitted_at"}

_EMPTY = Bilingual("is empty{}", "为空{}")
_CONTRADICTS = Bilingual("contradicts the files' labels", "与各文件的标签矛盾")
_FORMULA_ERROR = Bilingual(
    "is a spreadsheet's error; mend the formula and export it again",
    "是电子表格的公式错误，请修正公式后重新导出",
)
_OVERFLOWS = Bilingual(
    "row {}: it has more cells than the header; quote any commas",
    "第 {} 行：单元格比表头多，请给含逗号的内容加上引号",
)
_TWO_VALUES = Bilingual(
    "rows {} and {}: one submission has two values of {}",
    "第 {} 行和第 {} 行：同一次提交的{}不一致",
)


def read_manifest(path: Path | str) -> list[Submission]:
    """Read a manifest, and return its submissions in the order in which they first appear.

    A bad row raises nothing: it sets the `error` of its own submission.

    Args:
        path: A CSV or xlsx table with a row for each file. It needs the columns `submission` and
            `file`, or 提交编号 and 文件路径. Relative paths in it start from the manifest's folder.

    Example:
        submissions = kanhe.read_manifest("uploads.csv")
    """
    path = Path(path)
    rows = _read_rows(path)
    if not rows:
        raise InputError(f"the manifest {path} has no rows below its header")
    groups: dict[str | int, list[Row]] = {}
    for row in rows:
        name = row.cells.get("submission", "")
        nameless = cells.is_blank(name) or cells.is_formula_error(name)
        groups.setdefault(row.number if nameless else name, []).append(row)
    date = DateColumn(row.cells.get("submitted_at", "") for row in rows)
    paths, spellings = cells.Paths(path.parent), dict[str, str]()

    def merchant(cell: str) -> str:
        """One merchant keeps its first spelling throughout."""
        return spellings.setdefault(merchant_key(cell), cells.identifier(cell))

    submissions = []
    for key, group in groups.items():
        name = key if isinstance(key, str) else f"row {key}"
        try:
            submissions.append(_submission(name, group, date, paths, merchant))
        except InputError as error:
            message = Bilingual("{}, {}", "清单 {} {}").fill(path.name, error)
            submissions.append(Submission(name, (), error=message))
    return submissions


def _read_rows(path: Path) -> list[Row]:
    """In a manifest with English headings, a Chinese one such as 类型 is the user's own column."""
    try:
        rows = list(iter_table(path, "the manifest", _NEEDED, {}, MAX_MANIFEST_BYTES))
    except MissingColumn:
        return list(iter_table(path, "the manifest", _NEEDED, chinese.HEADINGS, MAX_MANIFEST_BYTES))
    headings = {heading for row in rows for heading in row.cells}
    for heading in sorted(headings & chinese.HEADINGS.keys()):
        if (usual := chinese.HEADINGS[heading]) not in headings:
            _log.warning(
                "warning: %s has English headings, so its column %s is not read as '%s'; "
                "rename the column if it should be",
                *(path.name, heading, usual),
            )
    return rows


def _submission(
    name: str,
    rows: Sequence[Row],
    date: Callable[[str], datetime.date],
    paths: cells.Paths,
    merchant: Callable[[str], str],
) -> Submission:
    uploads = tuple(dict.fromkeys(_upload(row, paths) for row in rows))
    stated, labels = _shared(rows, "submission_label", cells.label), {u.label for u in uploads}
    implied = True if True in labels else None if None in labels else False
    if None not in (stated, implied) and stated != implied:
        raise _fault(rows[0], "submission_label", _CONTRADICTS)
    others: dict[str, dict[str, None]] = {}
    for heading, cell in (each for row in rows for each in row.cells.items()):
        if heading not in _KNOWN and heading not in _PERSONAL:
            others.setdefault(heading, {})[cell] = None
    return Submission(
        name,
        uploads,
        label=implied if stated is None else stated,
        merchant=_shared(rows, "merchant", merchant),
        submitted_at=max(
            filter(None, (_parsed(row, "submitted_at", date) for row in rows)), default=None
        ),
        declared=Declared(
            _shared(rows, "declared_name", str),
            _shared(rows, "declared_code", cells.code),
            _shared(rows, "declared_person", str),
        ),
        synthetic=any(row.cells.get("source", "").lower() == "synthetic" for row in rows),
        columns={heading: next(iter(values)) for heading, values in others.items()},
        differing={heading: tuple(values) for heading, values in others.items() if len(values) > 1},
    )


def _upload(row: Row, paths: cells.Paths) -> Upload:
    if row.overflows:
        raise InputError(_OVERFLOWS.fill(row.number))
    for needed in _NEEDED:
        if cells.is_blank(cell := row.cells.get(needed, "")):
            raise _fault(row, needed, _EMPTY.fill(cell and f" ({cell})"))
    _parsed(row, "submission", cells.identifier)
    path = _parsed(row, "file", paths)
    assert path
    name = row.cells["file"].replace("\\", "/")
    return Upload(name, path, _parsed(row, "label", cells.label), _parsed(row, "kind", cells.kind))


def _shared(rows: Sequence[Row], column: str, parse: Callable[[str], T]) -> T | None:
    """A value for the whole submission. It may be in one row or in all, but must not differ."""
    values = {value: row for row in rows if (value := _parsed(row, column, parse)) is not None}
    if len(values) > 1:
        first, second, *_ = sorted(row.number for row in values.values())
        raise InputError(_TWO_VALUES.fill(first, second, _named(column)))
    return next(iter(values), None)


def _parsed(row: Row, column: str, parse: Callable[[str], T]) -> T | None:
    if cells.is_blank(cell := row.cells.get(column, "")):
        return None
    try:
        if cells.is_formula_error(cell):
            raise ValueError(_FORMULA_ERROR)
        return parse(cell)
    except ValueError as error:
        shown = "" if column in _PERSONAL else Bilingual(f"{cell!r:.60} ", f"“{cell:.60}”")
        raise _fault(row, column, Bilingual("{}{}").fill(shown, error)) from None


def _fault(row: Row, column: str, cause: Bilingual) -> InputError:
    message = Bilingual("row {}: {} {}", "第 {} 行：{}{}")
    return InputError(message.fill(row.number, _named(column), cause))


def _named(column: str) -> Bilingual:
    return Bilingual(column, chinese.COLUMN_NAMES[column])
