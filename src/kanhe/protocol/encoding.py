"""One canonical encoding for everything that is hashed or signed."""

import hashlib
from typing import Annotated

import msgspec

Digest = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Immutable, and checked against its annotations when decoded."""


def canonical(purpose: str, *parts: object) -> bytes:
    """`purpose` keeps a hash or signature made for one use from serving another."""
    return msgspec.msgpack.encode(("kanhe/1", purpose, parts), order="sorted")


def digest(purpose: str, *parts: object) -> bytes:
    return hashlib.sha256(canonical(purpose, *parts)).digest()


def stated(value: object) -> object:
    """`value` without the fields left at their defaults, so a new option changes no old hash."""
    if isinstance(value, Record):
        fields = ((field, getattr(value, field.name)) for field in msgspec.structs.fields(value))
        return {field.name: stated(item) for field, item in fields if item != field.default}
    if isinstance(value, dict):
        return {key: stated(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [stated(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value
