"""Locality-sensitive hashing: similar views get some equal keys, and others almost never do.

A bit is the sign of a random projection (Charikar 2002), and a key is a fixed choice of bits.
"""

import functools
import hashlib

import numpy as np
from numpy.typing import NDArray

from kanhe.documents.same_photo.grids import Grid
from kanhe.documents.same_photo.views import LENGTH

KEY_BYTES, KEY_CHOICES = 5, 64
_PROJECTIONS, _SKETCH_BITS = 1024, 256
_NOISE = 0.15  # How far editing typically moves a projection, whose standard deviation is 1.


def hashed(view: Grid, name: str, bits: int, count: int) -> tuple[bytes, bytes]:
    """A sketch for measuring distances, and the `count` keys most likely to survive an edit.

    A key is likely to survive if none of its projections is near zero. The likeliest comes first.
    """
    directions, choices = _random_tables()
    projections = directions @ (view / (np.linalg.norm(view) + np.float32(1e-9)))
    chosen = projections[choices[:, :bits]]
    risks = np.log1p(np.exp(-1.7 * abs(chosen) / _NOISE)).sum(axis=1)
    keys = (
        hashlib.shake_128(f"{name}/{key}/".encode() + (chosen[key] > 0).tobytes()).digest(KEY_BYTES)
        for key in risks.argsort(kind="stable")[:count]
    )
    return np.packbits(projections[:_SKETCH_BITS] > 0).tobytes(), b"".join(keys)


def sketch_distance(one: bytes, other: bytes) -> float:
    """The share of bits that differ: 0 for equal views, and about 0.5 for unrelated ones."""
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count() / _SKETCH_BITS


@functools.cache
def _random_tables() -> tuple[Grid, NDArray[np.intp]]:
    # NumPy may change what its generators give, and stored keys must stay valid.
    signs = hashlib.shake_128(b"directions").digest(_PROJECTIONS * LENGTH // 8)
    directions = np.unpackbits(np.frombuffer(signs, np.uint8)).astype(np.float32) * 2 - 1
    order = np.frombuffer(
        hashlib.shake_128(b"choices").digest(4 * KEY_CHOICES * _PROJECTIONS), "<u4"
    )
    return directions.reshape(-1, LENGTH), order.reshape(KEY_CHOICES, -1).argsort(
        axis=1, kind="stable"
    )
