"""A pool of processes in which a crash or a hang costs one task."""

import queue
import socket
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from kanhe._base.children import end_child, resolve, start_child, usable_cores
from kanhe._base.errors import KanheError

T = TypeVar("T")
_DONE, _FAILED = b"\0", b"\1"


class WorkerLost(KanheError):
    """The process crashed or ran out of time on this task."""


class Workers:
    """Runs `task` ("module:function", from bytes to bytes). Processes start on demand."""

    def __init__(self, task: str, *, count: int | None = None, seconds: float) -> None:
        self.count = count or usable_cores()
        self._task, self._seconds = task, seconds
        self._threads = ThreadPoolExecutor(self.count)
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._started: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, request: bytes) -> Future[bytes]:
        return self._threads.submit(self._run, request)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._started:
                end_child(worker.process)
        self._threads.shutdown()
        for worker in self._started:
            worker.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, request: bytes) -> bytes:
        worker = self._take()
        try:
            worker.socket.settimeout(self._seconds)
            _send(worker.socket, request)
            reply = _receive(worker.socket)
        except (OSError, EOFError) as error:
            end_child(worker.process)
            worker.socket.close()
            if isinstance(error, TimeoutError):
                raise WorkerLost(f"it took longer than {self._seconds:g} seconds") from None
            raise WorkerLost("the process that worked on it crashed") from None
        self._idle.put(worker)
        if reply[:1] == _FAILED:
            raise KanheError(reply[1:].decode())
        return reply[1:]

    def _take(self) -> "_Worker":
        with self._lock:
            if self._closed:
                raise WorkerLost("the work was cancelled")
            if not self._idle.empty():
                return self._idle.get()
            self._started.append(_Worker(self._task))
            return self._started[-1]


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
    def __init__(self, task: str) -> None:
        self.socket, theirs = socket.socketpair()
        with theirs:
            descriptor = theirs.fileno()
            self.process = start_child(
                f"{__name__}:_serve", task, str(descriptor), pass_fds=[descriptor]
            )


def _serve(task: str, descriptor: str) -> None:
    function = resolve(task)
    parent = socket.socket(fileno=int(descriptor))
    try:
        while True:
            request = _receive(parent)
            try:
                reply = _DONE + function(request)
            except KanheError as error:
                reply = _FAILED + str(error).encode(errors="replace")
            _send(parent, reply)
    except (EOFError, ConnectionError):
        return


def _send(peer: socket.socket, data: bytes) -> None:
    peer.sendall(len(data).to_bytes(8) + data)


def _receive(peer: socket.socket) -> bytes:
    with peer.makefile("rb") as stream:
        header = stream.read(8)
        data = stream.read(size := int.from_bytes(header))
    if len(header) < 8 or len(data) < size:
        raise EOFError
    return data
