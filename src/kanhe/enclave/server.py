"""The enclave's one port. Each connection from a coordinator is a new instance with new keys."""

import logging
import socket
import threading
from collections.abc import Callable
from typing import NoReturn

from kanhe._base.errors import Disconnected, KanheError, ProtocolError
from kanhe.enclave.rounds import Instance
from kanhe.protocol.channel import Channel, frame_limit
from kanhe.protocol.messages import PROTOCOL_VERSION, Aggregate, Challenge, Proceed, Start

_log = logging.getLogger(__name__)
_START_LIMIT, _START_SECONDS = 1 << 20, 10


def serve(listener: socket.socket, protection: str) -> NoReturn:
    while True:
        connection, _ = listener.accept()
        threading.Thread(target=_attend, args=(connection, protection), daemon=True).start()


def _attend(connection: socket.socket, protection: str) -> None:
    with connection:
        channel = Channel(connection, _START_LIMIT)
        try:
            _run_instance(channel, protection)
        except Disconnected:
            _log.info("the coordinator left; this instance's keys are gone")
        except KanheError as error:
            _log.warning("refused: %s", error)
            channel.refuse(f"the enclave refused: {error}")


def _run_instance(channel: Channel, protection: str) -> NoReturn:
    channel.socket.settimeout(_START_SECONDS)
    start = channel.receive(Start)
    if start.version != PROTOCOL_VERSION:
        raise ProtocolError(f"it speaks protocol version {PROTOCOL_VERSION}, not {start.version}")
    if start.job.protection != protection:
        raise ProtocolError(f"it offers {protection}, and the job needs {start.job.protection}")
    instance = Instance(start.job)
    channel.socket.settimeout(None)
    channel.limit = frame_limit(start.job)
    _log.info("new instance for job %s", start.job.hash.hex())

    def open_payloads() -> Callable[[memoryview], None]:
        channel.send(Proceed())
        return channel.read_into

    while True:
        match channel.receive(Challenge, Aggregate):
            case Challenge(nonce):
                channel.send(instance.attest(nonce))
            case Aggregate() as request:
                channel.send(*instance.aggregate(request, open_payloads))
