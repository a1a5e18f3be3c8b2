"""From rows to submissions. A bad row spoils its own submission and no other."""

import datetime
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from kanhe._base.errors import InputError
from kanhe.documents.manifest import cells
from kanhe.documents.manifest.table import Row, read_table
from kanhe.documents.submission import Declared, Submission, Upload

T = TypeVar("T")

_PERSONAL = ("declared_name", "declared_code", "declared_person")
_KNOWN = {"submission", "file", "label", "submission_label", "merchant", "kind", "submitted_at"}


def read_manifest(path: Path | str) -> list[Submission]:
    """The submissions, in the order in which they first appear."""
    rows = read_table(path := Path(path))
    if not rows:
        raise InputError(f"the manifest {path} has no rows below its header")
    groups: dict[str | int, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.cells.get("submission", row.number), []).append(row)
    order = cells.day_comes_first(row.cells.get("submitted_at", "") for row in rows)
    date, paths = functools.cache(lambda cell: cells.date(cell, order)), cells.Paths(path.parent)
    submissions = []
    for key, group in groups.items():
        name = key if isinstance(key, str) else f"row {key}"
        try:
            submissions.append(_submission(name, group, date, paths))
        except InputError as error:
            submissions.append(Submission(name, (), error=f"{path.name}, {error}"))
    return submissions


def _submission(
    name: str, rows: Sequence[Row], date: Callable[[str], datetime.date], paths: cells.Paths
) -> Submission:
    uploads = tuple(dict.fromkeys(_upload(row, paths) for row in rows))
    stated, labels = _shared(rows, "submission_label", cells.label), {u.label for u in uploads}
    implied = True if True in labels else None if None in labels else False
    if None not in (stated, implied) and stated != implied:
        raise InputError(f"row {rows[0].number}: submission_label contradicts the files' labels")
    return Submission(
        name,
        uploads,
        label=implied if stated is None else stated,
        merchant=_shared(rows, "merchant", cells.identifier),
        submitted_at=max(
            filter(None, (_parsed(row, "submitted_at", date) for row in rows)), default=None
        ),
        declared=Declared(
            _shared(rows, "declared_name", str),
            _shared(rows, "declared_code", cells.code),
            _shared(rows, "declared_person", str),
        ),
        synthetic=any(row.cells.get("source", "").lower() == "synthetic" for row in rows),
        columns={
            heading: cell
            for row in reversed(rows)
            for heading, cell in row.cells.items()
            if heading not in _KNOWN and heading not in _PERSONAL
        },
    )


def _upload(row: Row, paths: cells.Paths) -> Upload:
    if row.overflows:
        raise InputError(f"row {row.number}: it has more cells than the header; quote any commas")
    for needed in ("submission", "file"):
        if needed not in row.cells:
            raise InputError(f"row {row.number}: {needed} is empty")
    _parsed(row, "submission", cells.identifier)
    if (path := _parsed(row, "file", paths)) is None:
        raise InputError(f"row {row.number}: file is empty")
    name = row.cells["file"].replace("\\", "/")
    return Upload(name, path, _parsed(row, "label", cells.label), _parsed(row, "kind", cells.kind))


def _shared(rows: Sequence[Row], column: str, parse: Callable[[str], T]) -> T | None:
    """A value of the whole submission: it may stand in one row or in all, but must not differ."""
    values = {value: row for row in rows if (value := _parsed(row, column, parse)) is not None}
    if len(values) > 1:
        first, second, *_ = sorted(row.number for row in values.values())
        raise InputError(f"rows {first} and {second}: one submission has two values of {column}")
    return next(iter(values), None)


def _parsed(row: Row, column: str, parse: Callable[[str], T]) -> T | None:
    if cells.is_blank(cell := row.cells.get(column, "")):
        return None
    try:
        return parse(cell)
    except ValueError as error:
        shown = "" if column in _PERSONAL else f" {cell!r:.60}"
        raise InputError(f"row {row.number}: {column}{shown} {error}") from None
