"""The weighted mean (McMahan et al. 2017, arXiv:1602.05629), in memory for one vector."""

import math

import numpy as np

from kanhe.protocol.job import Aggregation
from kanhe.protocol.vectors import Vector

_BLOCK = 1 << 16  # Keeps temporaries in the processor's cache.


class WeightedMean:
    def __init__(self, rules: Aggregation, parameters: int) -> None:
        self._rules = rules
        self._total: Vector = np.empty(parameters, np.float32)
        self._weight = 0.0

    def reset(self) -> None:
        self._total.fill(0)
        self._weight = 0.0

    def add(self, vector: Vector, weight: float) -> None:
        weight = min(weight, self._rules.max_weight or math.inf)
        factor = np.float32(weight * self._clip_factor(vector))
        for start in range(0, len(vector), _BLOCK):
            self._total[start : start + _BLOCK] += factor * vector[start : start + _BLOCK]
        self._weight += weight

    def result(self) -> Vector:
        if self._weight > 0:
            self._total /= np.float32(self._weight)
        return self._total

    def _clip_factor(self, vector: Vector) -> float:
        if self._rules.clip_norm is None:
            return 1.0
        # Not BLAS, whose rounding depends on the processor: a round must have one value.
        blocks = (vector[start : start + _BLOCK] for start in range(0, len(vector), _BLOCK))
        norm = math.sqrt(math.fsum(np.square(block, dtype=np.float64).sum() for block in blocks))
        return self._rules.clip_norm / max(norm, self._rules.clip_norm)
