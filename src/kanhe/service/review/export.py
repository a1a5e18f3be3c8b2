"""Reviewers' verdicts as a manifest and its files, for `kanhe train` and `kanhe party`."""

import io
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.outputs import prepare_output
from kanhe._base.paths import private_directory
from kanhe.assessment.export.tables import Cell, write_csv
from kanhe.service.storage.cases import UnreadableCase
from kanhe.service.storage.queries import listing
from kanhe.service.storage.store import Store

_log = logging.getLogger(__name__)
_HEADER = (
    *("submission", "file", "label", "submission_label", "merchant", "submitted_at"),
    *("declared_name", "declared_code", "declared_person"),
    *("reference", "file_name", "decision", "risk", "sampled", "reasons", "reviewer"),
)
_BATCH = 100


def export_to_folder(store: Store, folder: Path, actor: str) -> int:
    """Return the number of files. The folder appears only when it is complete."""
    if folder.exists():
        raise KanheError(f"{folder} exists; choose a new folder")
    prepare_output(folder)
    staged, count = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent)), -1
    try:
        private_directory(staged / "files")
        for name, data in _entries(store, actor):
            write_file(staged / name, data, durable=False)
            count += 1
        staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return count


def export_as_zip(store: Store, actor: str) -> Iterator[bytes]:
    """Stream the export as a zip, which is never all in memory or written to this disk."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, data in _entries(store, actor):
            archive.writestr(name, data)
            yield pipe.drain()
    yield pipe.drain()


def _entries(store: Store, actor: str) -> Iterator[tuple[str, bytes]]:
    store.check_keys()
    store.record(actor, "exported verdicts")
    rows: list[tuple[Cell, ...]] = [_HEADER]
    for case in listing.labelled(store):
        try:
            result, verdict, request = case.result, case.verdict, case.request
            assert result and verdict
            # Training would refuse a file that could not be read, and the submission with it.
            readable = {n: case.file(n) for n in sorted({place.file for place in result.places})}
        except UnreadableCase as error:
            _log.warning("left out: %s", error)
            continue
        forged, row = verdict.outcome == "forged", case.row
        if forged and verdict.forged_files and set(verdict.forged_files).isdisjoint(readable):
            continue
        for number, data in readable.items():
            name = request.files[number].name
            ending = re.fullmatch(r"\.[a-z]{3,4}", PurePosixPath(name).suffix.lower())
            path = f"files/{case.token}-{number}{ending[0] if ending else ''}"
            yield path, data
            label = (1 if number in verdict.forged_files else None) if forged else 0
            declared = request.declared
            rows.append(
                (
                    *(case.token, path, label, int(forged), request.merchant, str(request.as_of)),
                    *(declared.name, declared.code, declared.person, request.submission, name),
                    *(
                        row.decision,
                        row.risk,
                        int(row.sampled),
                        " ".join(verdict.reasons),
                        row.reviewer,
                    ),
                )
            )
    write_csv(rows, manifest := io.BytesIO())
    yield "manifest.csv", manifest.getvalue()


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any, /) -> int:
        self._parts.append(bytes(data))
        return len(self._parts[-1])

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)
