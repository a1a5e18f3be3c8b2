"""The coordinator's listening socket.

A peer gets no thread and little memory until it proves that it holds a key on the job's roster.
"""

import logging
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Callable

from kanhe._base.errors import ProtocolError
from kanhe.federation.tls import RosterTls
from kanhe.protocol.job import Job
from kanhe.protocol.transport import split_address

_log = logging.getLogger(__name__)
_HANDSHAKE_SECONDS = 20
_MAX_HANDSHAKES = 256


def usual_address(job: Job) -> str:
    """The job's port on every interface, unless the job itself names loopback."""
    host, port = split_address(job.address)
    local = host in ("localhost", "::1") or host.startswith("127.")
    return job.address if local else f"{'[::]' if ':' in host else '0.0.0.0'}:{port}"


class RosterListener:
    """Calls `admit(name, connection)` for each roster member that completes a handshake."""

    def __init__(
        self, listener: socket.socket, tls: RosterTls, admit: Callable[[str, ssl.SSLSocket], None]
    ) -> None:
        self._listener, self._tls, self._admit = listener, tls, admit
        self._selector = selectors.DefaultSelector()
        self._deadlines: dict[ssl.SSLSocket, float] = {}  # Oldest first.
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._listener.setblocking(False)
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        for connection in list(self._deadlines):
            self._forget(connection).close()
        self._selector.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            for key, _ in self._selector.select(0.1):
                if isinstance(key.fileobj, ssl.SSLSocket):
                    self._handshake(key.fileobj)
                else:
                    self._accept()
            for connection, deadline in list(self._deadlines.items()):
                if len(self._deadlines) <= _MAX_HANDSHAKES and deadline > time.monotonic():
                    break
                self._forget(connection).close()

    def _accept(self) -> None:
        try:
            plain, _ = self._listener.accept()
            plain.setblocking(False)
            connection = self._tls.context.wrap_socket(
                plain, server_side=True, do_handshake_on_connect=False
            )
        except OSError:
            return
        self._deadlines[connection] = time.monotonic() + _HANDSHAKE_SECONDS
        self._selector.register(connection, selectors.EVENT_READ)

    def _handshake(self, connection: ssl.SSLSocket) -> None:
        try:
            connection.do_handshake()
            name = self._tls.peer_name(connection)
        except ssl.SSLWantReadError:
            self._selector.modify(connection, selectors.EVENT_READ)
        except ssl.SSLWantWriteError:
            self._selector.modify(connection, selectors.EVENT_WRITE)
        except (OSError, ValueError, ProtocolError) as error:
            _log.debug("turned away a connection: %s", error)
            self._forget(connection).close()
        else:
            self._forget(connection).setblocking(True)
            self._admit(name, connection)

    def _forget(self, connection: ssl.SSLSocket) -> ssl.SSLSocket:
        self._selector.unregister(connection)
        del self._deadlines[connection]
        return connection
