"""At least twenty `kill -9`s under load."""

import contextlib
import io
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image

from kanhe.service.storage import schema
from kanhe.service.storage.cases import StoredCase
from tests.federation.support import eventually
from tests.service.server import Server

pytestmark = pytest.mark.slow


def persistently(send):
    """As a client does: the same request again, until it is answered."""
    while True:
        with contextlib.suppress(httpx.TransportError):
            if (answer := send()).status_code != 429:
                assert answer.status_code in (200, 202, 303), answer.text
                return answer
        time.sleep(0.05)


def test_no_acknowledged_upload_or_verdict_is_lost_or_doubled(database, tmp_path):
    (policy := tmp_path / "policy.toml").write_text('[effects]\nno_known_document = "review"')
    rng, numbers, stop = random.Random(0), itertools.count(), threading.Event()
    uploads, verdicts = {}, {}

    def upload():
        while not stop.wait(0.1):
            number = next(numbers)
            Image.new("L", (64, 64), number % 256).save(file := io.BytesIO(), "PNG")
            data, key = file.getvalue() + bytes(number), {"Idempotency-Key": str(number)}
            sent = {"headers": key, "wait": number % 5 == 0, "merchant": f"m{number}"}
            answer = persistently(lambda d=data, s=sent: server.submit(("a.png", d), **s))
            assert uploads.setdefault(answer.json()["id"], data) == data

    def review(console):
        while not stop.wait(0.02):
            path = persistently(lambda: console.send_form("/console/next")).headers["location"]
            if "cases" in path:
                outcome = random.choice(["genuine", "unsure"])
                persistently(lambda p=path, o=outcome: console.send_form(f"{p}/verdict", outcome=o))
                assert path[-32:] not in verdicts
                verdicts[path[-32:]] = outcome

    with Server(tmp_path / "home", "--policy", policy, database=database()) as server:
        consoles = [server.console(name) for name in ("ann", "bo")]
        with ThreadPoolExecutor(6) as threads:
            running = [
                *(threads.submit(upload) for _ in range(4)),
                *(threads.submit(review, each) for each in consoles),
            ]
            try:
                # A busy machine needs more kills to see as many uploads.
                for kills in range(100):
                    if kills >= 20 and len(uploads) > 60 and len(verdicts) > 10:
                        break
                    time.sleep(rng.uniform(0.1, 2))
                    server.process.kill()
                    server.process.wait()
                    server.start()
            finally:
                stop.set()
            for each in running:
                each.result()
        eventually(lambda: not server.store.count(schema.cases, schema.cases.c.due > 0))
        stored = [StoredCase(server.store, row) for row in server.store.rows(schema.cases.select())]
        assert {each.token: each.file(0) for each in stored} == uploads
        assert all(each.result and not each.result.assessments["en"].error for each in stored)
        assert {each.token: each.verdict.outcome for each in stored if each.verdict} == verdicts
        actions = Counter(row.action for row in server.store.rows(schema.trail.select()))
        assert (actions["submitted"], actions["decided"]) == (len(uploads), len(verdicts))
        assert len(uploads) == next(numbers) > 60 and len(verdicts) > 10
        print(f"{len(uploads)} uploads and {len(verdicts)} verdicts")


def test_two_servers_share_one_queue(database, files, tmp_path):
    url = database()
    with Server(tmp_path, database=url) as first, Server(tmp_path, database=url) as second:
        tokens = [first.submit(files["card"], wait=False).json()["id"] for _ in range(8)]
        first.process.kill()
        second.api.headers = first.api.headers  # A key reads only its own cases.
        eventually(
            lambda: all(second.api.get(f"/v1/assessments/{t}").status_code == 200 for t in tokens)
        )
