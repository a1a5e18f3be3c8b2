"""Prometheus metrics. They hold only counts and times, and name no merchant."""

import functools
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from kanhe.model.base import BASE, NONE
from kanhe.service import model_registry
from kanhe.service.storage.queries import deliveries, statistics, work_queue
from kanhe.service.storage.store import Store


class Metrics:
    def __init__(self, store: Store) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._answers = Counter(
            "kanhe_http_responses", "By route and status.", ("route", "status"), registry=registry
        )
        self.waited = Histogram(
            "kanhe_assessment_seconds",
            "From upload to answer, for those who wait.",
            registry=registry,
        )

        def oldest() -> float:
            created = statistics.oldest_pending(store)
            return time.time() - created if created else 0

        gauges = {
            ("queued", "Uploads not yet assessed."): lambda: work_queue.length(store),
            ("awaiting_review", "Cases for reviewers."): lambda: statistics.count_pending(store),
            ("oldest_review_seconds", "The age of the oldest of those."): oldest,
            ("webhooks_pending", "Notices not yet delivered."): lambda: deliveries.count(store),
        }
        for (name, meaning), measure in gauges.items():
            Gauge(f"kanhe_{name}", meaning, registry=registry).set_function(measure)
        live = Gauge(
            "kanhe_live_model", "1 for the kind of model that scores.", ("kind",), registry=registry
        )
        for kind in (BASE, "file", NONE):
            live.labels(kind).set_function(functools.partial(_is_live, store, kind))

    def answered(self, route: str, status: int) -> None:
        self._answers.labels(route, status).inc()


def _is_live(store: Store, kind: str) -> bool:
    if not model_registry.digest_of(live := model_registry.selection(store).live):
        return kind == NONE
    return kind == (BASE if live == BASE else "file")
