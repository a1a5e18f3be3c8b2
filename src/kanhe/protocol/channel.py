"""Length-prefixed MessagePack frames, and raw bulk data, over a stream socket."""

import contextlib
import functools
import operator
import socket
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from kanhe._base.errors import Disconnected, JobHalted, ProtocolError
from kanhe._base.text import printable
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Message, Refusal
from kanhe.protocol.sealing import sealed_size
from kanhe.protocol.vectors import wire_size

M = TypeVar("M", bound=Message)


def frame_limit(job: Job) -> int:
    """Room for the evidence, and for one wrapped tally from each party."""
    return (128 << 10) + len(job.parties) * (4096 + 9 * job.plan.model.statistics)


def payload_size(job: Job, closing: bool) -> int:
    if closing:
        return 0
    return sealed_size(wire_size(job)) if job.has_enclave else wire_size(job)


class Channel:
    def __init__(self, connection: socket.socket, limit: int) -> None:
        self.socket, self.limit = connection, limit
        self._is_tcp = connection.family in (socket.AF_INET, socket.AF_INET6)
        if self._is_tcp:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    def send(self, message: Message, payload: Iterable[memoryview] = ()) -> None:
        frame = msgspec.msgpack.encode(message)
        self._cork(bool(payload))
        self.write(len(frame).to_bytes(4) + frame)
        for chunk in payload:
            self.write(chunk)
        self._cork(False)

    def receive(self, *expected: type[M]) -> M:
        """The next message, which must be of an expected type. A `Refusal` raises `JobHalted`."""
        size = int.from_bytes(self._read(4))
        if size > self.limit:
            raise ProtocolError(f"a frame of {size} bytes is over the limit of {self.limit}")
        try:
            message: M | Refusal = _decoder(expected).decode(self._read(size))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise ProtocolError(f"a malformed or unexpected message: {error!s:.300}") from None
        if isinstance(message, Refusal):
            raise JobHalted(printable(message.reason))
        return message

    def refuse(self, reason: str) -> None:
        """Send last words. Closing with data unread would reset the connection and lose them."""
        with contextlib.suppress(Disconnected, OSError):
            self.socket.settimeout(10)
            self.send(Refusal(reason))
            while self.socket.recv(1 << 16):
                pass

    def write(self, data: bytes | memoryview) -> None:
        try:
            self.socket.sendall(data)
        except OSError as error:
            raise Disconnected(str(error)) from None

    def read_into(self, view: memoryview) -> None:
        filled, size, receive = 0, len(view), self.socket.recv_into
        try:
            while filled < size:
                if not (count := receive(view[filled:])):
                    raise Disconnected("the other side closed the connection")
                filled += count
        except OSError as error:
            raise Disconnected(str(error)) from None

    def _cork(self, corked: bool) -> None:
        """Without this, Linux sends a packet and wakes the reader for each 16 KiB TLS record."""
        if self._is_tcp and hasattr(socket, "TCP_CORK"):
            with contextlib.suppress(OSError):  # A broken connection shows when it is written to.
                self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, corked)

    def _read(self, size: int) -> memoryview:
        self.read_into(view := memoryview(bytearray(size)))
        return view


@functools.cache
def _decoder(expected: tuple[type[Message], ...]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(functools.reduce(operator.or_, expected, Refusal))
