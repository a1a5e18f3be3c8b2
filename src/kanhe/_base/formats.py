"""Decoding stored files, each of which states its format version."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kanhe._base.errors import InputError
from kanhe._base.files import read_file

T = TypeVar("T")
Decode = Callable[..., Any]


class _Versioned(msgspec.Struct):
    format: int = 1


def decode_stored(data: bytes, kind: type[T], what: str, decode: Decode = msgspec.json.decode) -> T:
    """Every format is at version 1. A later version adds its migration here."""
    try:
        if (version := decode(data, type=_Versioned).format) > 1:
            raise InputError(f"{what} has format {version}, from a newer kanhe; upgrade kanhe")
        value: T = decode(data, type=kind)
    except (msgspec.DecodeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{what} is not valid: {error!s:.300}") from None
    return value


def load_stored(path: Path, kind: type[T], what: str, decode: Decode = msgspec.json.decode) -> T:
    return decode_stored(read_file(path, what), kind, f"{what} {path}", decode)


def load_edited(path: Path, kind: type[T], what: str, decode: Decode) -> T:
    """For files that people edit or mail, where an editor may have added a byte-order mark."""
    data = read_file(path, what, limit=16 << 20).removeprefix(b"\xef\xbb\xbf")
    return decode_stored(data, kind, f"{what} {path}", decode)


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
