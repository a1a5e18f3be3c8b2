"""What the robust methods share. They hold every contribution, and count each alike: a poisoner
would state any weight that suits it."""

import math

import numpy as np

from kanhe.protocol.job import Aggregation
from kanhe.protocol.vectors import Vector, clip_factor, squared_length


class Robust:
    def __init__(self, rules: Aggregation, parameters: int) -> None:
        self.rules, self.parameters = rules, parameters
        self.vectors: list[Vector] = []

    def reset(self) -> None:
        self.vectors = []

    def add(self, vector: Vector, weight: float) -> None:
        factor = clip_factor(vector, self.rules.clip_norm)
        if self.rules.normalise:
            factor = 1 / max(math.sqrt(squared_length(vector)), 1e-20)
        self.vectors.append(vector * np.float32(factor))
