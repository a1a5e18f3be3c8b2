"""The threads that assess queued cases. The queue is the database, so a crash loses nothing."""

import threading
from collections import Counter
from collections.abc import Callable

from kanhe.service.queue.background import Background, log_failure
from kanhe.service.queue.results import ResultWriter
from kanhe.service.queue.scoring import CaseScorer
from kanhe.service.storage.cases import StoredCase, with_token
from kanhe.service.storage.outages import outage_in
from kanhe.service.storage.queries import work_queue
from kanhe.service.storage.store import Store

_LEASE_SECONDS, _UNREADABLE_SECONDS = 6.0, 3600
_TRIES = 3


class QueueWorker:
    """Holds each case on a short lease that it keeps renewing, so a crash frees the case."""

    def __init__(
        self, store: Store, scorer: CaseScorer, writer: ResultWriter, on_done: Callable[[str], None]
    ) -> None:
        self._store, self._scorer, self._writer, self._on_done = store, scorer, writer, on_done
        self._held: set[int] = set()
        self._failures: Counter[int] = Counter()
        self._arrivals = threading.Semaphore(0)

    def start(self, background: Background) -> None:
        self._stopping = background.stopping
        # While one thread scores and stores, another keeps the same core reading.
        for _ in range(2 * self._scorer.pipeline.cores):
            background.repeat("assessing", self._work, 0)
        background.repeat("renewing leases", self._renew, _LEASE_SECONDS / 3)

    def wake(self) -> None:
        self._arrivals.release()

    def _work(self) -> None:
        if not (case := work_queue.take(self._store, _LEASE_SECONDS)):
            self._arrivals.acquire(timeout=0.5)  # Also poll, for other processes' uploads.
            return
        self._held.add(case.id)
        try:
            scored = self._scorer.score(case)
            if self._stopping.is_set():  # Shutdown killed its workers, so discard the result.
                return
            self._writer.write(case, scored)
        except Exception as error:
            if outage_in(error):
                raise
            if not self._settled_after(case, error):
                return
        finally:
            self._held.discard(case.id)
        self._failures.pop(case.id, None)
        self._on_done(case.token)

    def _settled_after(self, case: StoredCase, error: Exception) -> bool:
        """Deal with a failed try. False if the case is to be tried again."""
        if not with_token(self._store, case.token):  # It was erased meanwhile.
            return True
        self._failures[case.id] += 1
        if self._stopping.is_set():
            return False
        log_failure(f"assessing {case.token}", error)
        if self._failures[case.id] < _TRIES:
            return False
        if not case.readable:  # No result can be encrypted until its key is back.
            self._held.discard(case.id)
            work_queue.postpone(self._store, case.id, _UNREADABLE_SECONDS)
            return False
        self._writer.write_failure(case)
        return True

    def _renew(self) -> None:
        for each in list(self._held):
            work_queue.postpone(self._store, each, _LEASE_SECONDS)
