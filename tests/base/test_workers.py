import os
import signal
import time

import pytest

from kanhe._base.errors import InputError, KanheError
from kanhe._base.workers import WorkerLost, Workers


def task(request):
    if request == b"crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if request == b"hang":
        time.sleep(600)
    if request == b"refuse":
        raise InputError("no")
    return request.upper()


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (b"crash", WorkerLost, "crashed"),
        (b"hang", WorkerLost, "longer than 4"),
        (b"refuse", KanheError, "^no$"),
    ],
)
def test_a_crash_or_a_hang_costs_one_task(bad, error, message):
    with Workers("tests.base.test_workers:task", count=1, seconds=4) as workers:
        before, lost, after = map(workers.submit, (b"a", bad, b"b" * 10**6))
        with pytest.raises(error, match=message):
            lost.result()
        assert (before.result(), after.result()) == (b"A", b"B" * 10**6)
