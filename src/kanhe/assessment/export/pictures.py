"""Finding the files behind assessments, and having their pages drawn in confined workers."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from kanhe._base.errors import KanheError
from kanhe._base.files import read_file
from kanhe._base.processes.children import usable_cores
from kanhe._base.processes.workers import Workers, WorkersUnavailable, run_ahead
from kanhe.assessment.export.drawing import Drawing, DrawingRequest, View
from kanhe.assessment.redaction import is_secret
from kanhe.assessment.result import AssessedDocument, Assessment
from kanhe.documents.geometry import Box
from kanhe.documents.limits import MAX_FILE_BYTES, MAX_SECONDS
from kanhe.documents.submission import Submission

Drawings = dict[tuple[str, int, int], Drawing]
"""By file, page and turns. A page that could not be drawn is absent."""
_Sources = dict[tuple[str, str], set[Path | bytes]]

_AREA, _ACCEPTED_AREA = 1200 * 900, 720 * 540  # Most cases are accepted, and few of them opened.


def with_drawings(
    assessments: Iterable[Assessment], submissions: Iterable[Submission] | None
) -> Generator[tuple[Assessment, Drawings], None, None]:
    sources = None if submissions is None else _sources(submissions)
    count = max(1, usable_cores() // 2)  # The assessments may still be running.
    with (
        ThreadPoolExecutor(count) as threads,
        Workers(
            "kanhe.assessment.export.drawing:draw", count=count, seconds=MAX_SECONDS
        ) as workers,
    ):
        started = ((e, threads.submit(_drawings, e, sources, workers)) for e in assessments)
        for assessment, drawings in run_ahead(started, 2 * count):
            yield assessment, drawings.result()


def _sources(submissions: Iterable[Submission]) -> _Sources:
    """By the submission's id and the file's name, as an assessment spells them."""
    sources: _Sources = {}
    for submission in submissions:
        for upload in submission.uploads:
            key, name = (e.encode(errors="replace").decode() for e in (submission.id, upload.name))
            sources.setdefault((key, name), set()).add(upload.data or upload.path)
    return sources


def _drawings(assessment: Assessment, sources: _Sources | None, workers: Workers) -> Drawings:
    drawings: Drawings = {}
    area = _ACCEPTED_AREA if assessment.decision == "accept" else _AREA
    for name in {each.file for each in assessment.documents}:
        found = {Path(name)} if sources is None else sources.get((assessment.submission, name), ())
        if len(found) != 1:  # On the wrong one of two files, the boxes would hide nothing.
            continue
        (source,) = found
        views = _views([each for each in assessment.documents if each.file == name])
        try:
            if not isinstance(source, bytes):
                source = read_file(source, "the file", limit=MAX_FILE_BYTES)
            request = msgspec.msgpack.encode(DrawingRequest(source, views, area))
            reply = msgspec.msgpack.decode(workers.submit(request).result(), type=list[Drawing])
        except WorkersUnavailable:
            raise
        except KanheError:
            continue
        drawings |= {(name, each.page, each.turns): each for each in reply}
    return drawings


def _views(documents: list[AssessedDocument]) -> list[View]:
    """Each view of a page hides the secret parts of all the documents on that page."""
    hidden: dict[int, list[tuple[int, Box]]] = {}
    for each in documents:
        fields = [d.box for name, d in each.field_details.items() if is_secret(name, each.kind)]
        hidden.setdefault(each.page, []).extend(
            (each.turns, box) for box in (*each.hidden_boxes, *fields)
        )
    return [
        View(page, turns, hidden[page]) for page, turns in {(e.page, e.turns) for e in documents}
    ]
