"""Prometheus metrics. They hold only counts and times, and name no merchant."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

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

    def answered(self, route: str, status: int) -> None:
        self._answers.labels(route, status).inc()
