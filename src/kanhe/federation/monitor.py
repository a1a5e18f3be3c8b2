"""What operators see of a running job: log lines, a status file and Prometheus metrics.

All of it is what the coordinator knows anyway. Losses and counts stay out.
"""

import logging
import time
from pathlib import Path
from typing import Literal

import msgspec
from prometheus_client import Counter, Gauge

from kanhe._base.errors import KanheError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored
from kanhe._base.progress import Progress, silent
from kanhe.protocol.encoding import Record
from kanhe.protocol.job import Job

_log = logging.getLogger("kanhe.federation")
_ROUND = Gauge("kanhe_round", "Rounds completed", ["member"])
_ROUND_SECONDS = Gauge("kanhe_round_seconds", "Duration of the latest round", ["member"])
_WAITING = Gauge("kanhe_waiting", "1 while the job is held up", ["member"])
RECONNECTS = Counter("kanhe_connections", "Connections made with each peer", ["peer"])
CONNECTED = Gauge("kanhe_parties_connected", "Parties connected to the coordinator")

_REPEAT_SECONDS, _STATUS_SECONDS, _LOG_SECONDS = 60, 0.25, 10
Phase = Literal["training", "waiting", "finished", "stopped"]


class Status(Record, frozen=True):
    format: Literal[1]
    member: str
    phase: Phase
    rounds: int
    detail: str
    updated: float


def read_status(directory: Path) -> Status | None:
    path = directory / "status.json"
    return load_stored(path, Status, "the status file") if path.exists() else None


class Monitor:
    def __init__(self, job: Job, member: str, directory: Path, progress: Progress = silent) -> None:
        self._job, self._member, self._progress = job, member, progress
        self._path = directory / "status.json"
        self._status = Status(1, member, "waiting", 0, "", 0.0)
        self._rounds, self._round_began, self._logged = 0, time.monotonic(), 0.0

    def started(self, rounds: int, *, resumed: bool) -> None:
        self._rounds = rounds
        _ROUND.labels(self._member).set(rounds)
        self._say("training", f"resuming after round {rounds}" if resumed else "starting")

    def round_done(self, number: int) -> None:
        now, limit = time.monotonic(), self._job.plan.stop.max_rounds
        _ROUND.labels(self._member).set(number)
        _ROUND_SECONDS.labels(self._member).set(now - self._round_began)
        self._rounds, self._round_began = min(number, limit), now
        self._progress("Training", self._rounds, limit)
        detail = f"round {self._rounds} of at most {limit}"
        if self._status.phase != "training" or now - self._logged > _LOG_SECONDS:
            self._say("training", detail)
        elif time.time() - self._status.updated > _STATUS_SECONDS:
            self._record("training", detail)

    def waiting(self, reason: str) -> None:
        if reason != self._status.detail or time.monotonic() - self._logged > _REPEAT_SECONDS:
            self._say("waiting", reason)

    def finished(self, detail: str) -> None:
        self._say("finished", detail)

    def stopped(self, reason: str) -> None:
        self._record("stopped", reason)

    def _say(self, phase: Phase, detail: str) -> None:
        self._logged = time.monotonic()
        fields = {"job": self._job.hash.hex(), "member": self._member, "phase": phase}
        _log.info("%s", detail, extra={"fields": fields | {"round": self._rounds}})
        self._record(phase, detail)

    def _record(self, phase: Phase, detail: str) -> None:
        _WAITING.labels(self._member).set(phase == "waiting")
        self._status = Status(1, self._member, phase, self._rounds, detail, time.time())
        try:
            write_file(self._path, msgspec.json.encode(self._status), durable=False)
        except KanheError as error:  # If the disk is full, a more important write reports it.
            _log.debug("%s", error)
