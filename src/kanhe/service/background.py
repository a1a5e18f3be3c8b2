"""Chores that repeat for as long as the service runs, and outlive their own failures."""

import logging
import threading
import traceback
from collections.abc import Callable

_log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def repeat(self, name: str, chore: Callable[[], None], pause: float) -> None:
        def run() -> None:
            while not self.stopping.is_set():
                try:
                    chore()
                except Exception as error:
                    log_failure(name, error)
                    self.stopping.wait(2)
                self.stopping.wait(pause)

        self._threads.append(thread := threading.Thread(target=run, name=name, daemon=True))
        thread.start()

    def join(self) -> None:
        for thread in self._threads:
            thread.join(5)


def log_failure(what: str, error: BaseException) -> None:
    """The type and the place, but not the message, which may quote personal data."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if "kanhe" in each.filename] or frames
    places = " > ".join(f"{each.name}:{each.lineno}" for each in ours[-4:])
    _log.error("%s failed: %s in %s", what, type(error).__name__, places)
