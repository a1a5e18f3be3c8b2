"""Ciphertext between a socket and a file, in constant memory."""

from typing import BinaryIO

from kanhe._base.errors import KanheError
from kanhe.protocol.channel import Channel

_CHUNK = 256 << 10


def receive_into(file: BinaryIO, channel: Channel, size: int) -> None:
    buffer = memoryview(bytearray(min(size, _CHUNK)))
    for start in range(0, size, _CHUNK):
        chunk = buffer[: size - start]
        channel.read_into(chunk)
        file.write(chunk)


def send_from(file: BinaryIO, channel: Channel, size: int) -> None:
    buffer = memoryview(bytearray(min(size, _CHUNK)))
    for start in range(0, size, _CHUNK):
        chunk = buffer[: size - start]
        if file.readinto(chunk) != len(chunk):  # type: ignore[attr-defined]
            raise KanheError(f"the coordinator's file {file.name} is cut short")
        channel.write(chunk)
