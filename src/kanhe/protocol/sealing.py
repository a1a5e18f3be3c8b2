"""Bulk data as chunked AES-256-GCM, under a key that is used for one vector only."""

from collections.abc import Callable, Iterator
from typing import Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kanhe._base.errors import ProtocolError
from kanhe.protocol.encoding import digest

CHUNK_BYTES = 256 << 10  # Small enough to stay in the processor's cache between steps.
TAG_BYTES = 16


def context(
    job: bytes, instance: bytes, number: int, party: str, direction: Literal["up", "down"]
) -> bytes:
    """What a ciphertext is bound to. An update is for every party, and names none."""
    return digest("sealing", job, instance, number, party, direction)


def new_key() -> bytes:
    return AESGCM.generate_key(256)


def sealed_size(plain_size: int) -> int:
    return plain_size + TAG_BYTES * -(-plain_size // CHUNK_BYTES)


def seal(key: bytes, bound_to: bytes, plain: memoryview) -> Iterator[memoryview]:
    """Yield the sealed chunks. Each is valid only until the next is drawn."""
    cipher = AESGCM(key)
    for nonce, plain_chunk, sealed_chunk in _chunks(plain):
        cipher.encrypt_into(nonce, plain_chunk, bound_to, sealed_chunk)
        yield sealed_chunk


def unseal(
    key: bytes, bound_to: bytes, read_into: Callable[[memoryview], object], plain: memoryview
) -> None:
    cipher = AESGCM(key)
    for nonce, plain_chunk, sealed_chunk in _chunks(plain):
        read_into(sealed_chunk)
        try:
            cipher.decrypt_into(nonce, sealed_chunk, bound_to, plain_chunk)
        except InvalidTag:
            raise ProtocolError("sealed data was altered, reordered or replayed") from None


def _chunks(plain: memoryview) -> Iterator[tuple[bytes, memoryview, memoryview]]:
    scratch = memoryview(bytearray(min(len(plain), CHUNK_BYTES) + TAG_BYTES))
    for index, start in enumerate(range(0, len(plain), CHUNK_BYTES)):
        chunk = plain[start : start + CHUNK_BYTES]
        last = start + CHUNK_BYTES >= len(plain)
        yield index.to_bytes(11) + bytes([last]), chunk, scratch[: len(chunk) + TAG_BYTES]
