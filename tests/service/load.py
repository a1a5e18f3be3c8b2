"""Clients that keep a service busy."""

import contextlib
import io
import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
from PIL import Image


def blank_picture(number):
    Image.new("L", (64, 64), number % 256).save(file := io.BytesIO(), "PNG")
    return file.getvalue() + bytes(number)


class Load:
    """Uploads until its block ends, and repeats each request until it is acknowledged."""

    def __init__(self, server, content=blank_picture, pause=0.1, clients=3):
        self.acknowledged, self.statuses = {}, Counter()
        self._server, self._content, self._pause, self._clients = server, content, pause, clients
        self._numbers, self._stop = itertools.count(), threading.Event()

    def __enter__(self):
        self._threads = ThreadPoolExecutor(self._clients)
        self._running = [self._threads.submit(self._upload) for _ in range(self._clients)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._threads.shutdown()
        for each in self._running:
            each.result()

    def _upload(self):
        while not self._stop.wait(self._pause):
            data = self._content(number := next(self._numbers))
            deadline, key = time.monotonic() + 600, {"Idempotency-Key": str(number)}
            while time.monotonic() < deadline:
                with contextlib.suppress(httpx.TransportError):
                    answer = self._server.submit(("a.png", data), headers=key, wait=False)
                    self.statuses[answer.status_code] += 1
                    if answer.is_success:
                        self.acknowledged[answer.json()["id"]] = data
                        break
                time.sleep(0.05)
            else:
                raise TimeoutError(f"upload {number} was never acknowledged")
