"""Backlogs on a Dask cluster, and after an interruption."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest

import kanhe
from tests import commands

pytestmark = pytest.mark.slow

DASK = Path(sys.executable).with_name("dask")


@pytest.fixture(scope="module")
def backlog(tmp_path_factory):
    data = kanhe.synthesise(tmp_path_factory.mktemp("data"), parties=1, submissions=10)
    model = kanhe.train(data.parties[0], out=data.test.with_name("m"), rounds=6).path
    with data.test.open("a") as manifest:
        manifest.write("bad,manifest.csv\n")
    assess = ["assess", "--manifest", data.test, "--model", model, "--json"]
    return assess, commands.kanhe(*assess, "--no-cache", status=1).stdout


def lines_of(words, after_two):
    with subprocess.Popen([*commands.KANHE, *words], stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(2)]
        after_two(process)
        return "".join(lines) + process.stdout.read()


def test_two_workers_give_the_local_results_also_when_one_is_killed(backlog, tmp_path):
    from distributed import Client

    assess, expected = backlog
    address = f"tcp://127.0.0.1:{(port := commands.free_port())}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    roles = [
        ("scheduler", "--port", str(port)),
        *[("worker", address, "--nthreads", "1", "--no-nanny")] * 2,
    ]
    with contextlib.ExitStack() as stack:
        started = [
            subprocess.Popen([DASK, *each, *local], cwd=tmp_path, stderr=subprocess.DEVNULL)
            for each in roles
        ]
        for each in started:
            stack.enter_context(each)
            stack.callback(each.kill)
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
        remote = [*assess, "--no-cache", "--scheduler", address]
        assert commands.kanhe(*remote, status=1).stdout == expected
        assert lines_of(remote, lambda _: started[1].kill()) == expected


def test_an_interrupted_run_reads_no_file_twice(backlog, tmp_path, monkeypatch):
    assess, expected = backlog
    monkeypatch.setenv("KANHE_HOME", str(tmp_path))
    assert lines_of(assess, subprocess.Popen.kill) != expected
    done = {path: path.stat().st_ino for path in tmp_path.glob("cache/readings-*/*/[!.]*")}
    assert commands.kanhe(*assess, status=1).stdout == expected
    assert len(done) >= 4 and all(path.stat().st_ino == inode for path, inode in done.items())


def test_documents_do_not_leave_the_machine_unencrypted():
    from kanhe.features.pipeline.cluster import _refuse_plain_text

    _refuse_plain_text("tls://scheduler.example:8786")
    with pytest.raises(kanhe.KanheError, match="unencrypted"):
        _refuse_plain_text("scheduler.example:8786")
