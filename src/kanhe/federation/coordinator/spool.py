"""Copying ciphertext between sockets and files, in constant memory."""

import contextlib
import queue
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from kanhe._base.errors import Disconnected, KanheError
from kanhe.protocol.channel import Channel

_CHUNK = 256 << 10


class Spool:
    """Temporary files that hold contributions. Reusing one is far faster than making one."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._spare: queue.SimpleQueue[BinaryIO] = queue.SimpleQueue()

    def receive(self, channel: Channel, size: int) -> BinaryIO:
        try:
            file = self._spare.get_nowait()
        except queue.Empty:
            file = tempfile.TemporaryFile(dir=self._directory)  # noqa: SIM115
        try:
            file.seek(0)
            receive_into(file, channel, size)
            file.flush()
        except BaseException:
            with contextlib.suppress(OSError):
                file.close()
            raise
        return file

    def release(self, file: BinaryIO) -> None:
        self._spare.put(file)

    def close(self) -> None:
        while not self._spare.empty():
            self._spare.get().close()


def receive_into(file: BinaryIO, channel: Channel, size: int) -> None:
    buffer = memoryview(bytearray(min(size, _CHUNK)))
    for start in range(0, size, _CHUNK):
        chunk = buffer[: size - start]
        channel.read_into(chunk)
        file.write(chunk)


def chunks_of(file: BinaryIO, size: int) -> Iterator[memoryview]:
    """Yield the file in chunks. They share one buffer, so each is valid only until the next."""
    buffer = memoryview(bytearray(min(size, _CHUNK)))
    for start in range(0, size, _CHUNK):
        chunk = buffer[: size - start]
        if file.readinto(chunk) != len(chunk):  # type: ignore[attr-defined]
            raise KanheError(f"the coordinator's file {file.name} is cut short")
        yield chunk


def send_whole(file: BinaryIO, channel: Channel, size: int) -> None:
    """Send the file with `sendfile`, which avoids a copy but only on a connection without TLS."""
    try:
        if size:
            channel.socket.sendfile(file, 0, size)
    except OSError as error:
        raise Disconnected(str(error)) from None
