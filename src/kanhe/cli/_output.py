"""Progress, logs and messages. They go to stderr, which leaves stdout to results."""

import contextlib
import datetime
import json
import logging
import sys
import time
from collections.abc import Iterator

from kanhe._base.progress import Progress
from kanhe._base.text import printable

_QUIET_SECONDS = 10


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        if not self._as_json:
            return say(record.getMessage())
        at = datetime.datetime.fromtimestamp(record.created, datetime.UTC).isoformat(
            "T", "milliseconds"
        )
        entry = {"time": at, "level": record.levelname.lower(), "message": record.getMessage()}
        return say(json.dumps(entry | getattr(record, "fields", {})))


def start_logging(as_json: bool = False) -> None:
    logger = logging.getLogger("kanhe")
    logger.handlers, logger.propagate = [_Handler(as_json)], False
    logger.setLevel(logging.INFO)


@contextlib.contextmanager
def showing_progress(*, bars: bool = True) -> Iterator[Progress]:
    """Bars on a terminal; elsewhere, a log line every few seconds."""
    if not (bars and sys.stderr.isatty()):
        yield _LoggedProgress()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as shown:
        tasks: dict[str, progress.TaskID] = {}

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = shown.add_task(printable(stage))
            shown.update(tasks[stage], completed=done, total=total)

        yield update


class _LoggedProgress:
    def __init__(self) -> None:
        self._last: tuple[str, int] = ("", -1)
        self._logged = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        due = (
            done == total
            or stage != self._last[0]
            or time.monotonic() - self._logged > _QUIET_SECONDS
        )
        if due and (stage, done) != self._last:
            self._last, self._logged = (stage, done), time.monotonic()
            logging.getLogger("kanhe").info("%s: %d of %d", stage, done, total)
