"""MessagePack for records that hold numpy arrays."""

from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")
_TYPES = {"|u1": np.uint8, "<f4": np.float32, "<i4": np.int32}


def pack(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_flatten)


def unpack(data: bytes, kind: type[T]) -> T:
    """Raises `msgspec.DecodeError` if `data` is damaged."""
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_restore)


def _flatten(array: np.ndarray | np.generic) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return array.dtype.str, array.shape, array.tobytes()


def _restore(kind: type, flat: Any) -> np.ndarray:
    name, shape, data = flat
    return np.frombuffer(data, _TYPES.get(name, np.void)).reshape(shape)
