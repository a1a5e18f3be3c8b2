"""Whether the service could store an upload now."""

import asyncio
import time

from kanhe.service.storage.outages import NO_SPACE, StoreUnavailable, outage_in
from kanhe.service.storage.store import Store

_ANSWER_SECONDS, _REMEMBERED_SECONDS = 3, 5


class Readiness:
    def __init__(self, store: Store) -> None:
        self._store, self._full_until = store, 0.0
        self._running: asyncio.Future[None] | None = None

    def note(self, error: BaseException) -> None:
        """Remember a failure from a full disk, as the database's disk cannot be checked here."""
        if outage_in(error) == NO_SPACE:
            self._full_until = time.monotonic() + _REMEMBERED_SECONDS

    async def check(self) -> None:
        """Raise if not ready. Callers share one check, so a frozen database blocks one thread."""
        if not self._running or self._running.done():
            self._running = asyncio.ensure_future(asyncio.to_thread(self._check))
            self._running.add_done_callback(lambda done: done.cancelled() or done.exception())
        running = self._running
        await asyncio.wait([running], timeout=_ANSWER_SECONDS)
        if not running.done():
            raise StoreUnavailable("the store does not answer", f"waited {_ANSWER_SECONDS} s")
        running.result()

    def _check(self) -> None:
        self._store.check_space()
        if time.monotonic() < self._full_until:
            raise StoreUnavailable(NO_SPACE, "a write has just failed")
        self._store.check_keys()
