"""The weighted mean (McMahan et al. 2017, arXiv:1602.05629), in memory for one vector."""

import math

import numpy as np

from kanhe.protocol.job import Aggregation
from kanhe.protocol.vectors import Vector, blocks, clip_factor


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
        factor = np.float32(weight * clip_factor(vector, self._rules.clip_norm))
        for block in blocks(len(vector)):
            self._total[block] += factor * vector[block]
        self._weight += weight

    def result(self) -> Vector:
        if self._weight > 0:
            self._total /= np.float32(self._weight)
        return self._total
