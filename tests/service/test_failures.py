"""Trouble with workers, the disk or the database never becomes a merchant's result."""

import contextlib
import os
import random
import signal
import subprocess
import time

import psutil
import pytest

from kanhe.service.storage import schema
from kanhe.service.storage.cases import StoredCase
from tests import forms
from tests.federation.support import eventually
from tests.service import postgres as postgresql
from tests.service.load import Load
from tests.service.server import Server

NOT_A_PICTURE = ("a.jpg", b"hello")


def signal_workers(server, number):
    for worker in psutil.Process(server.process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.send_signal(number)


def test_a_worker_that_died_while_idle_costs_nothing(tmp_path, files):
    with Server(tmp_path) as server:
        for number in (signal.SIGKILL, signal.SIGTERM, 0):
            answer = server.submit(files["licence"]).json()
            assert (answer["decision"], answer["error"]) == ("accept", None)
            signal_workers(server, number)


@pytest.mark.parametrize("when", ["at work", pytest.param("at the start", marks=pytest.mark.slow)])
def test_a_case_that_still_fails_reaches_a_reviewer_with_its_files(
    tmp_path, files, monkeypatch, when
):
    (code := tmp_path / "code").mkdir()
    broken = {
        "at work": "import kanhe.documents.ocr.runtime as it; it.Network.__init__ = None",
        "at the start": "import os; os._exit(3)",
    }[when]
    (code / "sitecustomize.py").write_text(
        f"import sys\nif 'kanhe.features.pipeline.worker:extract_file' in sys.orig_argv: {broken}"
    )
    monkeypatch.setenv("PYTHONPATH", str(code))
    with Server(tmp_path / "home") as server:
        answer = server.submit(("card.exe", files["card"].read_bytes())).json()
        assert answer["decision"] == "review" and answer["error"]
        console, path = server.console("ann"), f"/console/cases/{answer['id']}"
        assert console.send_form("/console/next").headers["location"] == path
        assert "/files/" not in console.get(path).text
        assert console.get(f"{path}/files/0?original=true").status_code == 404
        page = console.send_form(f"{path}/reveal").text
        link = f"{path}/files/" + page.partition(f"{path}/files/")[2].partition('"')[0]
        assert console.get(link).headers["content-type"] == "image/jpeg"
        original = console.get(f"{link}&original=true")
        assert original.content == files["card"].read_bytes()
        assert original.headers["content-disposition"].endswith('.bin"')
        assert server.store.count(schema.trail, schema.trail.c.action == "opened a file") == 2


@pytest.mark.slow
def test_twenty_restarts_of_service_and_workers_decide_no_case_wrongly(database, tmp_path, files):
    """Systemd's default sends SIGTERM to every process of a unit at once."""
    pictures = [files[name].read_bytes() for name in ("licence", "forged")]
    rng = random.Random(0)
    with Server(tmp_path, "--max-queue", 12, database=database()) as server:
        with Load(server, lambda number: pictures[number % 2] + bytes(number)) as load:
            for number in [signal.SIGTERM] * 15 + [signal.SIGKILL] * 5:
                time.sleep(rng.uniform(0.5, 3))
                signal_workers(server, number)
                time.sleep(rng.choice([0, 0.3]))
                server.process.send_signal(number)
                server.process.wait(30)
                server.start()
            eventually(lambda: len(load.acknowledged) > 30)
        eventually(lambda: not server.store.count(schema.cases, schema.cases.c.due > 0))
        stored = [StoredCase(server.store, row) for row in server.store.rows(schema.cases.select())]
        results = {each.token: each.result.assessments["en"] for each in stored}
    assert {token: (each.decision, each.error) for token, each in results.items()} == {
        token: ("accept" if data.startswith(pictures[0]) else "review", None)
        for token, data in load.acknowledged.items()
    }
    assert len(results) > 30
    print(f"{len(results)} cases")


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("left", [0, 100_000])
def test_a_full_disk_gives_503_and_is_named(small_disk, tmp_path_factory, left):
    server = Server(small_disk)
    server.log = tmp_path_factory.mktemp("log") / "log"
    with server:
        kept = server.submit(NOT_A_PICTURE).json()["id"]
        disk = os.statvfs(small_disk)
        (filler := small_disk / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - left))
        for answer in (server.api.get("/readyz"), server.submit(NOT_A_PICTURE)):
            assert answer.status_code == 503 and "no space" in answer.json()["detail"]
        assert "no space" in server.log.read_text()
        filler.unlink()
        eventually(lambda: server.api.get("/readyz").is_success)
        assert server.submit(NOT_A_PICTURE).status_code == 200
        assert server.api.get(f"/v1/assessments/{kept}").status_code == 200
        assert len(list(server.store.files.glob("*/*"))) == 2


@pytest.fixture
def own_postgres(postgres):
    with postgresql.running() as running:
        yield running


def test_a_database_that_restarts_under_load_gives_503_and_loses_nothing(own_postgres, tmp_path):
    with Server(tmp_path, database=own_postgres()) as server:
        with Load(server, pause=0.01) as load:
            for mode in ("fast", "immediate", "fast"):
                before = len(load.acknowledged)
                eventually(lambda before=before: len(load.acknowledged) > before + 10)
                own_postgres.control("restart", mode)
        assert 503 in load.statuses and load.statuses.keys() <= {200, 202, 503}
        eventually(lambda: not server.store.count(schema.cases, schema.cases.c.due > 0))
        stored = [StoredCase(server.store, row) for row in server.store.rows(schema.cases.select())]
        assert {each.token: each.file(0) for each in stored} == load.acknowledged
        assert not any(each.result.assessments["en"].error for each in stored)


@pytest.mark.slow
def test_a_frozen_database_hangs_neither_requests_nor_shutdown(own_postgres, tmp_path):
    with Server(tmp_path, database=own_postgres()) as server:
        with own_postgres.frozen():
            assert server.api.get("/readyz", timeout=10).status_code == 503
            assert server.submit(NOT_A_PICTURE).status_code == 503
        eventually(lambda: server.api.get("/readyz").is_success)
        assert server.submit(("a.png", forms.as_bytes(forms.card_front()))).status_code == 200
        with own_postgres.frozen():
            server.api.get("/readyz")
            server.process.terminate()
            server.process.wait(45)
