"""The threads that work off the queue. The queue is the database, so a crash loses nothing."""

import threading
import time
from collections import Counter
from collections.abc import Callable

import sqlalchemy as sql

from kanhe.service.queue.background import Background, log_failure
from kanhe.service.queue.results import Finisher
from kanhe.service.queue.scoring import Grader
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.outages import outage_in
from kanhe.service.storage.schema import cases
from kanhe.service.storage.store import Store

_LEASE_SECONDS, _UNREADABLE_SECONDS = 6.0, 3600
_TRIES = 3


class Crew:
    """A worker holds a case on a short lease, which it renews for as long as it lives."""

    def __init__(
        self, store: Store, grader: Grader, finisher: Finisher, on_done: Callable[[str], None]
    ) -> None:
        self._store, self._grader, self._finisher, self._on_done = store, grader, finisher, on_done
        self._held: set[int] = set()
        self._failures: Counter[int] = Counter()
        self._arrivals = threading.Semaphore(0)

    def start(self, background: Background) -> None:
        self._stopping = background.stopping
        # While one thread scores and stores, another keeps the same core reading.
        for _ in range(2 * self._grader.examiner.count):
            background.repeat("assessing", self._work, 0)
        background.repeat("renewing leases", self._renew, _LEASE_SECONDS / 3)

    def wake(self) -> None:
        self._arrivals.release()

    def _work(self) -> None:
        if not (stored := self._take()):
            self._arrivals.acquire(timeout=0.5)  # Another process's uploads wake nobody here.
            return
        self._held.add(stored.id)
        try:
            graded = self._grader.grade(stored)
            if self._stopping.is_set():  # Its workers were ended under it.
                return
            self._finisher.finish(stored, graded)
        except Exception as error:
            if outage_in(error):
                raise
            self._failures[stored.id] += 1
            if self._stopping.is_set():
                return
            log_failure(f"assessing {stored.token}", error)
            if self._failures[stored.id] < _TRIES:
                return
            if not stored.readable:  # No result can be sealed until its key is back.
                self._held.discard(stored.id)
                self._postpone(stored.id, _UNREADABLE_SECONDS)
                return
            self._finisher.give_up(stored)
        finally:
            self._held.discard(stored.id)
        self._failures.pop(stored.id, None)
        self._on_done(stored.token)

    def _take(self) -> StoredCase | None:
        now = time.time()
        oldest = sql.select(cases.c.id).where(cases.c.due <= now).order_by(cases.c.due).limit(1)
        if not self._store.row(oldest):  # Looking first spares SQLite a write lock.
            return None
        chosen = oldest.with_for_update(skip_locked=True).scalar_subquery()
        taken = cases.update().where(cases.c.id == chosen).values(due=now + _LEASE_SECONDS)
        self._store.check_keys()  # With the wrong keys, leave it to another host.
        row = self._store.row(taken.returning(cases))
        return None if row is None else StoredCase(self._store, row)

    def _renew(self) -> None:
        for each in list(self._held):
            self._postpone(each, _LEASE_SECONDS)

    def _postpone(self, case_id: int, seconds: float) -> None:
        waiting = cases.update().where(cases.c.id == case_id, cases.c.due.is_not(None))
        self._store.rows(waiting.values(due=time.time() + seconds))
