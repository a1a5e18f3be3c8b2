"""Background tasks that repeat while the service runs, and continue after a failure."""

import logging
import threading
import time
import traceback
from collections.abc import Callable

from kanhe._base.processes.workers import WorkersUnavailable
from kanhe.service.storage.cases import UnreadableCase
from kanhe.service.storage.outages import StoreUnavailable, outage_in

_log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def repeat(self, name: str, task: Callable[[], None], pause: float) -> None:
        def run() -> None:
            while not self.stopping.is_set():
                try:
                    task()
                except Exception as error:
                    log_failure(name, error)
                    self.stopping.wait(2)
                self.stopping.wait(pause)

        self._threads.append(thread := threading.Thread(target=run, name=name, daemon=True))
        thread.start()

    def join(self) -> None:
        deadline = time.monotonic() + 5
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


def log_failure(what: str, error: BaseException) -> None:
    """Log a failure without personal data.

    An unknown error's message may quote such data, so only its type and location are logged.
    """
    known = isinstance(error, StoreUnavailable | UnreadableCase | WorkersUnavailable)
    if cause := str(error) if known else outage_in(error):
        return _log.error("%s failed: %s", what, cause)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if "kanhe" in each.filename] or frames
    places = " > ".join(f"{each.name}:{each.lineno}" for each in ours[-4:])
    return _log.error("%s failed: %s in %s", what, type(error).__name__, places)
