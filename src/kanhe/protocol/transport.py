"""Addresses: HOST:PORT for TCP, or vsock:CID:PORT between a host and its enclave."""

import socket

from kanhe._base.errors import Disconnected, KanheError, UsageError


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536):
        raise UsageError(f"{address!r} is not an address of the form HOST:PORT or vsock:CID:PORT")
    return host.strip("[]"), int(port)


def listen(address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        if (context := _vsock_context(host)) is None:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family, backlog=512)
        return socket.create_server((context, port), family=socket.AF_VSOCK)
    except OSError as error:
        raise KanheError(f"cannot listen on {address}: {error.strerror}") from None


def connect(address: str, seconds: float) -> socket.socket:
    host, port = split_address(address)
    try:
        if (context := _vsock_context(host)) is None:
            return socket.create_connection((host, port), seconds)
        connection = socket.socket(socket.AF_VSOCK)
        connection.settimeout(seconds)
        connection.connect((context, port))
    except (OSError, UnicodeError) as error:
        raise Disconnected(str(error)) from None
    return connection


def _vsock_context(host: str) -> int | None:
    if not host.startswith("vsock:"):
        return None
    if (context := host.removeprefix("vsock:")) != "any" and not context.isdecimal():
        raise UsageError("a vsock address is vsock:CID:PORT, where CID is a number or 'any'")
    return socket.VMADDR_CID_ANY if context == "any" else int(context)
