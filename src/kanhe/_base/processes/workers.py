"""A pool of confined processes, in which a crash or a hang costs only a second try."""

import functools
import logging
import signal
import socket
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from kanhe._base.errors import KanheError
from kanhe._base.languages import Bilingual, in_language
from kanhe._base.processes.children import end_child, resolve, start_child, usable_cores

T = TypeVar("T")
_log = logging.getLogger(__name__)
_DONE, _FAILED = b"\0", b"\1"
_BETWEEN_LANGUAGES = b"\xff"  # UTF-8 never holds this byte.
_TOO_SLOW = Bilingual("it took longer than {} seconds", "处理时间超过了 {} 秒")
_CRASHED = Bilingual("two processes that worked on it crashed", "处理该文件的进程两次崩溃")
_FAILURES, _TRIES, _START_SECONDS = 2, 6, 120
# No file can make a process end with these: an operator or a service manager sent them.
_STOPPED = (-signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)


class WorkerLost(KanheError):
    """Two processes crashed or ran out of time on this task."""


class WorkersUnavailable(KanheError):
    """No process could take the task, which says nothing about the task."""


class Workers:
    """Runs `task` ("module:function", from bytes to bytes). Processes start on demand.

    Unless `confined` is off, they can read only code and fonts, and can reach no network.
    """

    def __init__(
        self,
        task: str,
        *,
        count: int | None = None,
        seconds: float,
        confined: bool = True,
        paths: Mapping[Path, Path] | None = None,
    ) -> None:
        self.count = count or usable_cores()
        self._task, self._seconds, self._confined, self._paths = task, seconds, confined, paths
        self._threads = ThreadPoolExecutor(self.count)
        self._idle: list[_Worker] = []
        self._living: set[_Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, request: bytes) -> Future[bytes]:
        return self._threads.submit(self._run, request)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._living:
                end_child(worker.process)
        self._threads.shutdown()
        for worker in self._living:
            worker.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, request: bytes) -> bytes:
        failures, fresh = 0, False
        for _ in range(_TRIES):
            worker, began = self._take(fresh), False
            try:
                worker.accept(request)
                began = True
                worker.socket.settimeout(self._seconds)
                reply = _receive(worker.socket)
            except (OSError, EOFError) as error:
                self._discard(worker)
                fresh = True
                failures += began and worker.process.returncode not in _STOPPED and not self._closed
                if failures < _FAILURES:
                    continue
                if isinstance(error, TimeoutError):
                    raise WorkerLost(_TOO_SLOW.fill(f"{self._seconds:g}")) from None
                raise WorkerLost(_CRASHED) from None
            with self._lock:
                self._idle.append(worker)
            if reply[:1] == _FAILED:
                english, _, chinese = reply[1:].partition(_BETWEEN_LANGUAGES)
                texts = (each.decode(errors="replace") for each in (english, chinese))
                raise KanheError(Bilingual(*texts))
            return reply[1:]
        raise WorkersUnavailable(
            f"worker processes keep ending (the last with status {worker.process.returncode}); "
            "check this machine's memory and kanhe's installation"
        )

    def _take(self, fresh: bool) -> "_Worker":
        with self._lock:
            if self._closed:
                raise WorkersUnavailable("the work was cancelled")
            if self._idle and not fresh:
                return self._idle.pop()
            try:
                self._living.add(worker := _Worker(self._task, self._confined, self._paths))
            except OSError as error:
                raise WorkersUnavailable(f"cannot start a worker: {error.strerror}") from None
            return worker

    def _discard(self, worker: "_Worker") -> None:
        with self._lock:
            self._living.remove(worker)
        end_child(worker.process)
        worker.socket.close()


def run_ahead(started: Iterable[T], distance: int) -> Iterator[T]:
    """Draw `distance` items ahead of the consumer: workers stay busy and memory stays flat."""
    window: deque[T] = deque()
    for item in started:
        window.append(item)
        if len(window) > distance:
            yield window.popleft()
    while window:
        yield window.popleft()


class _Worker:
    def __init__(self, task: str, confined: bool, paths: Mapping[Path, Path] | None) -> None:
        self.socket, theirs = socket.socketpair()
        with theirs:
            descriptor = theirs.fileno()
            self.process = start_child(
                f"{__name__}:_serve",
                task,
                str(descriptor),
                pass_fds=[descriptor],
                confined=confined,
                paths=paths,
            )

    def accept(self, request: bytes) -> None:
        """Hand over a task. Until this returns, a death is not the task's doing."""
        self.socket.settimeout(_START_SECONDS)
        _send(self.socket, request)
        if gaps := _receive(self.socket):
            _warn_once(gaps.decode(errors="replace"))


@functools.cache
def _warn_once(gaps: str) -> None:
    _log.warning("warning: this system cannot keep the file decoders away from %s", gaps)


def _serve(task: str, descriptor: str, *gaps: str) -> None:
    function = resolve(task)
    parent = socket.socket(fileno=int(descriptor))
    try:
        while True:
            request = _receive(parent)
            _send(parent, " or ".join(gaps).encode())
            try:
                reply = _DONE + function(request)
            except KanheError as error:
                texts = (in_language(error, each).encode(errors="replace") for each in ("en", "zh"))
                reply = _FAILED + _BETWEEN_LANGUAGES.join(texts)
            _send(parent, reply)
    except (EOFError, ConnectionError):
        return


def _send(peer: socket.socket, data: bytes) -> None:
    peer.sendall(len(data).to_bytes(8) + data)


def _receive(peer: socket.socket) -> bytes:
    return _exactly(peer, int.from_bytes(_exactly(peer, 8)))


def _exactly(peer: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        if not (part := peer.recv(min(size, 1 << 20))):
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)
