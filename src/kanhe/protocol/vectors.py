"""Flat float32 vectors, and their form on the wire."""

import hashlib
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kanhe.protocol.job import Job

Vector = NDArray[np.float32]

_BLOCK = 1 << 16


def blocks(end: int, first: int = 0) -> Iterator[slice]:
    """Working a block at a time keeps numpy's temporaries in the processor's cache."""
    return (slice(start, min(start + _BLOCK, end)) for start in range(first, end, _BLOCK))


def squared_length(vector: Vector) -> float:
    # Not BLAS, whose rounding depends on the processor: a round must have one value.
    return math.fsum(
        np.square(vector[block], dtype=np.float64).sum() for block in blocks(len(vector))
    )


def clip_factor(vector: Vector, limit: float | None) -> float:
    return 1.0 if limit is None else limit / max(math.sqrt(squared_length(vector)), limit)


def vector_digest(vector: Vector) -> bytes:
    return hashlib.sha256(vector.data).digest()


def wire_size(job: Job) -> int:
    return job.plan.model.parameters * (2 if job.aggregation.wire == "bfloat16" else 4)


def to_wire(job: Job, vector: Vector) -> memoryview:
    if job.aggregation.wire == "float32":
        return vector.view(np.uint8).data
    bits = vector.view(np.uint32)
    rounded = ((bits + (0x7FFF + ((bits >> 16) & 1))) >> 16).astype(np.uint16)  # Ties to even.
    rounded[np.isnan(vector)] = 0x7FC0  # Rounding can carry a NaN over into a number.
    return rounded.view(np.uint8).data


def from_wire(job: Job, data: memoryview) -> Vector:
    """With float32 on the wire, the result shares its memory with `data`."""
    if job.aggregation.wire == "float32":
        return np.frombuffer(data, np.float32)
    return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)


def wire_buffer(job: Job) -> memoryview:
    return np.empty(wire_size(job), np.uint8).data
