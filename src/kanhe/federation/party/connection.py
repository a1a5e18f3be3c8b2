"""A party's one outgoing connection, direct or through an HTTP CONNECT proxy."""

import base64
import http.client
import socket
import ssl
from urllib.parse import unquote, urlsplit

from kanhe._base.errors import Disconnected, UsageError
from kanhe.federation.job.identity import Identity
from kanhe.federation.tls import RosterTls
from kanhe.protocol.channel import Channel, frame_limit
from kanhe.protocol.job import Job
from kanhe.protocol.transport import split_address

SILENCE_SECONDS = 30.0  # A live coordinator sends a message every few seconds.


class Connector:
    def __init__(self, job: Job, identity: Identity, address: str, proxy: str | None) -> None:
        self.address = address
        self._target = split_address(address)
        self._limit = frame_limit(job)
        self._tls = RosterTls(identity, [job.coordinator], server=False)
        self._proxy = _Proxy(proxy) if proxy else None

    def open(self, seconds: float = SILENCE_SECONDS) -> Channel:
        try:
            if self._proxy:
                plain = self._proxy.tunnel(*self._target, seconds)
            else:
                plain = socket.create_connection(self._target, seconds)
            return Channel(self._tls.context.wrap_socket(plain), self._limit)
        except ssl.SSLCertVerificationError:
            raise Disconnected("what answers there does not hold the coordinator's key") from None
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise Disconnected(str(error)) from None


class _Proxy:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url if "//" in url else f"http://{url}")
            if parts.scheme != "http" or not parts.hostname:
                raise ValueError
            self._address = (parts.hostname, parts.port or 80)
        except ValueError:
            raise UsageError("give the proxy as http://[USER:PASSWORD@]HOST:PORT") from None
        self._headers = {}
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
            self._headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login).decode()}"

    def tunnel(self, host: str, port: int, seconds: float) -> socket.socket:
        connection = http.client.HTTPConnection(*self._address, timeout=seconds)
        connection.set_tunnel(host, port, self._headers)
        connection.connect()
        assert connection.sock
        return connection.sock
