"""Reading files on a Dask cluster, in place of this machine's cores."""

import atexit
import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from kanhe._base.addresses import is_loopback
from kanhe._base.errors import KanheError, UsageError
from kanhe._base.extras import require
from kanhe._base.languages import Bilingual
from kanhe._base.processes.workers import WorkerLost, Workers, WorkersUnavailable
from kanhe.documents import READING_VERSION
from kanhe.features import FEATURE_VERSION

_VERSIONS = (READING_VERSION, FEATURE_VERSION)
_STARTING = threading.Lock()


class _Pending(NamedTuple):
    result: Callable[[], bytes]


class ClusterWorkers:
    """Has the interface of `Workers`. Dask runs a task again if its worker dies."""

    def __init__(self, address: str, task: str, *, seconds: float) -> None:
        require("cluster")
        from distributed import Client

        _refuse_plain_text(address)
        self._task, self._seconds = task, seconds
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, RuntimeError, ValueError, TypeError) as error:
            raise KanheError(f"cannot reach the scheduler at {address}: {error}") from None
        self.count = sum(self._client.nthreads().values())
        if not self.count:
            self.close()
            raise KanheError(f"the scheduler at {address} has no workers")

    def submit(self, request: bytes) -> _Pending:
        future = self._client.submit(
            _run, self._task, self._seconds, _VERSIONS, request, pure=False
        )
        return _Pending(functools.partial(_result, future))

    def close(self) -> None:
        self._client.close()


def _result(future: Any) -> bytes:
    from distributed import KilledWorker

    try:
        return bytes(future.result())
    except KanheError:
        raise
    except KilledWorker:
        raise WorkerLost(
            Bilingual("every worker that took it died", "处理该文件的节点均已崩溃")
        ) from None
    except Exception as error:  # Whatever a remote worker or a lost scheduler raises.
        raise WorkersUnavailable(f"the cluster failed: {type(error).__name__}: {error}") from None


def _refuse_plain_text(address: str) -> None:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme != "tls" and not is_loopback(parts.hostname or ""):
        raise UsageError(
            f"documents would travel to {address} unencrypted; use a tls:// address, or a tunnel"
        )


def _run(task: str, seconds: float, versions: tuple[int, int], request: bytes) -> bytes:
    """On a Dask worker. Decoders still get a process of their own, which may safely crash."""
    if tuple(versions) != _VERSIONS:
        raise RuntimeError("a worker has another version of kanhe")
    with _STARTING:
        workers = _workers(task, seconds)
    return workers.submit(request).result()


@functools.cache
def _workers(task: str, seconds: float) -> Workers:
    atexit.register((workers := Workers(task, seconds=seconds)).close)
    return workers
