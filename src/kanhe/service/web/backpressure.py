"""Refusing work before its body is read, so that overload costs neither time nor memory."""

import contextlib
from collections.abc import Iterator

from kanhe.service.web.problems import overloaded

_WAITING_A_CORE, _BODIES, _UPLOADING = 16, 4, 128


class Backpressure:
    """Only the event loop uses it, so it needs no lock."""

    def __init__(self, cores: int, max_body: int) -> None:
        self._left = {"waiting": _WAITING_A_CORE * cores, "bytes": _BODIES * max_body}
        self._max_body = max_body

    def waiting(self) -> contextlib.AbstractContextManager[None]:
        return self._taken("waiting", 1, "too many requests are waiting for their answers")

    def uploading(self, length: str | None) -> contextlib.AbstractContextManager[None]:
        least = _BODIES * self._max_body // _UPLOADING
        size = max(least, int(length) if length else self._max_body // 4)
        return self._taken("bytes", size, "too many uploads are under way")

    @contextlib.contextmanager
    def _taken(self, what: str, amount: int, refusal: str) -> Iterator[None]:
        if self._left[what] < amount:
            raise overloaded(refusal)
        self._left[what] -= amount
        try:
            yield
        finally:
            self._left[what] += amount
