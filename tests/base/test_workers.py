import ctypes
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from kanhe._base.errors import KanheError
from kanhe._base.processes.workers import WorkerLost, Workers, WorkersUnavailable
from tests.conftest import ROOT

TASK, ATTEMPT = "tests.base.worker_tasks:task", "tests.base.worker_tasks:attempt"


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (b"crash", WorkerLost, "crashed"),
        (b"hang", WorkerLost, "longer than 1"),
        (b"refuse", KanheError, "^no$"),
        (b"stopped", WorkersUnavailable, "keep ending"),
    ],
)
def test_a_crash_or_a_hang_costs_one_task(bad, error, message):
    with Workers(TASK, count=1, seconds=1) as workers:
        before, lost, after = map(workers.submit, (b"a", bad, b"b" * 10**7))
        with pytest.raises(error, match=message):
            lost.result()
        assert (before.result(), after.result()) == (b"A", b"B" * 10**7)


def test_a_task_is_tried_again_on_a_fresh_worker():
    with Workers(TASK, count=1, seconds=30) as workers:
        first = int(workers.submit(b"pid").result())
        os.kill(first, signal.SIGKILL)  # While it is idle.
        second = int(workers.submit(b"pid").result())
        assert workers.submit(b"crash in %d" % second).result().startswith(b"CRASH")
        assert len({first, second, int(workers.submit(b"pid").result())}) == 3


def test_a_worker_that_cannot_start_blames_no_task():
    with Workers("tests.base.absent:task", seconds=1) as workers, pytest.raises(WorkersUnavailable):
        workers.submit(b"a").result()


@pytest.mark.parametrize("confined", [True, False])
def test_a_worker_reaches_no_key_file_network_or_other_process(confined, tmp_path, monkeypatch):
    if confined and ctypes.CDLL(None).syscall(444, None, 0, 1) < 1:
        pytest.skip("this kernel has no Landlock")
    from kanhe.service.storage.store import Store

    with Store(tmp_path / "service") as store:
        key_file = store.key_file
    monkeypatch.setenv("KANHE_DATABASE_URL", "postgresql://kanhe:secret@localhost/kanhe")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}{os.pathsep}{tmp_path}")  # Keys beside the code.
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Workers(ATTEMPT, count=1, seconds=30, confined=confined) as workers,
    ):
        address = listener.getsockname()
        for attempt in (
            f"open({str(key_file)!r}).read()",
            f"os.chmod({str(key_file)!r}, 0o600)",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"socket.create_connection({address})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', {address})",
            "socket.socket(socket.AF_UNIX)",
            "os.environ['KANHE_DATABASE_URL']",
            "open(f'/proc/{os.getppid()}/environ').read()",
            "os.kill(os.getppid(), 0)",
            "subprocess.run('/bin/true')",
        ):
            assert (workers.submit(attempt.encode()).result() == b"refused") == confined, attempt
        threads = Path(f"/proc/{int(workers.submit(b'os.getpid()').result())}/task").iterdir()
        assert (
            all("Seccomp:\t2" in (each / "status").read_text() for each in threads) or not confined
        )


def test_the_user_is_told_what_the_system_cannot_confine(tmp_path):
    (tmp_path / "landlock.py").write_text("raise ImportError")
    script = (
        "from kanhe._base.processes.workers import Workers\n"
        f"with Workers({TASK!r}, seconds=9) as w: [w.submit(b'a').result() for _ in 'ab']"
    )
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stderr.count(b"cannot keep the file decoders away from files") == 1
