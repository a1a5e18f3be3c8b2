"""The service's parts, started and stopped together."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Iterator

from kanhe._base.errors import KanheError
from kanhe._base.processes.workers import Workers
from kanhe.documents.limits import MAX_SECONDS
from kanhe.registry import open_registry
from kanhe.service import model_registry
from kanhe.service.auth import accounts
from kanhe.service.options import Options
from kanhe.service.queue import webhooks
from kanhe.service.queue.background import Background
from kanhe.service.queue.results import ResultWriter
from kanhe.service.queue.scoring import CaseScorer
from kanhe.service.queue.worker import QueueWorker
from kanhe.service.readiness import Readiness
from kanhe.service.storage import erasure
from kanhe.service.storage.queries import blocks
from kanhe.service.storage.store import Store

_log = logging.getLogger(__name__)
_TIDY_SECONDS, _REGISTRY_SECONDS = 600, 2


class Service:
    def __init__(self, store: Store, options: Options) -> None:
        self.store, self.options, self.readiness = store, options, Readiness(store)
        self._sender = webhooks.Sender(store, options.webhook) if options.webhook else None
        if options.model:
            model_registry.start_with(store, options.model)
        blocks.add_earlier_verdicts(store)
        self._registry = None if options.registry is None else open_registry(options.registry)
        self._registry_failure = ""
        self._scorer = CaseScorer(store, options, self._registry)
        self.cores = self._scorer.pipeline.cores
        writer = ResultWriter(
            store, options.policy, options.sample_share, notify=bool(self._sender)
        )
        self.queue_worker = QueueWorker(store, self._scorer, writer, self._announce)
        self.previews = Workers(
            "kanhe.service.review.previews:render", count=2, seconds=MAX_SECONDS
        )
        self._waiting: dict[str, set[asyncio.Event]] = {}

    @contextlib.asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        self._loop, background = asyncio.get_running_loop(), Background()
        self.queue_worker.start(background)
        background.repeat("tidying", self._tidy, _TIDY_SECONDS)
        if self._registry:
            background.repeat("refreshing the registry", self._refresh_registry, _REGISTRY_SECONDS)
        if self._sender:
            background.repeat("sending webhooks", self._sender.send_due, 0.5)
        try:
            yield
        finally:
            background.stopping.set()
            self._scorer.pipeline.close()
            self.previews.close()
            background.join()

    @contextlib.contextmanager
    def watching(self, token: str) -> Iterator[asyncio.Event]:
        """The event is set if this process finishes the case."""
        (events := self._waiting.setdefault(token, set())).add(event := asyncio.Event())
        try:
            yield event
        finally:
            events.discard(event)
            if not events:
                del self._waiting[token]

    def _announce(self, token: str) -> None:
        def wake() -> None:
            for event in self._waiting.get(token, ()):
                event.set()

        self._loop.call_soon_threadsafe(wake)

    def _refresh_registry(self) -> None:
        assert self._registry
        try:
            self._registry.refresh()
            self._registry_failure = ""
        except KanheError as error:
            if str(error) != self._registry_failure:
                _log.error("the registry's earlier rows stay in use: %s", error)
            self._registry_failure = str(error)

    def _tidy(self) -> None:
        days = self.options.retention_days
        if days and (count := erasure.erase_older_than(self.store, days)):
            _log.info("erased %d cases at the end of the retention period", count)
        erasure.sweep_some_leftovers(self.store)
        accounts.forget_expired(self.store)
