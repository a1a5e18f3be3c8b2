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
        self.log_lengths: list[float] = []
        """What normalising took from each vector."""

    def reset(self) -> None:
        self.vectors, self.log_lengths = [], []

    def add(self, vector: Vector, weight: float) -> None:
        length = max(math.sqrt(squared_length(vector)), 1e-20) if self.rules.normalise else 1.0
        factor = clip_factor(vector, self.rules.clip_norm) / length
        self.log_lengths.append(round(math.log(length), 6))  # Libraries differ in the last bits.
        self.vectors.append(vector * np.float32(factor))
