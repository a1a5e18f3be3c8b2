"""Prometheus metrics. They count, and name no merchant."""

import time

import sqlalchemy as sql
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from kanhe.service.storage.schema import cases, deliveries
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
        pending = cases.c.review == "pending"

        def oldest() -> float:
            created = store.rows(sql.select(sql.func.min(cases.c.created)).where(pending))[0][0]
            return time.time() - created if created else 0

        gauges = {
            ("queued", "Uploads not yet assessed."): lambda: store.count(cases, cases.c.due > 0),
            ("awaiting_review", "Cases in the review queue."): lambda: store.count(cases, pending),
            ("oldest_review_seconds", "The age of the oldest of those."): oldest,
            ("webhooks_pending", "Notices not yet delivered."): lambda: store.count(deliveries),
        }
        for (name, meaning), measure in gauges.items():
            Gauge(f"kanhe_{name}", meaning, registry=registry).set_function(measure)

    def answered(self, route: str, status: int) -> None:
        self._answers.labels(route, status).inc()
