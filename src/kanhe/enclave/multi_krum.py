"""Multi-Krum (Blanchard et al. 2017, arXiv:1703.02757)."""

import itertools
import math

import numpy as np

from kanhe.enclave.robust import Robust
from kanhe.protocol.vectors import Vector, squared_length


class MultiKrum(Robust):
    def result(self) -> Vector:
        """The mean of the n - 2f contributions that lie closest to their neighbours.

        Keeping n - f would let in too many flipped gradients, which hide in the noise of a batch.
        """
        count = len(self.vectors)
        distances: list[list[float]] = [[] for _ in range(count)]
        for one, other in itertools.combinations(range(count), 2):
            # Flipped gradients stand out by their direction, and flipped labels by their length.
            lengths = (self.log_lengths[one] - self.log_lengths[other]) / 2
            directions = squared_length(self.vectors[one] - self.vectors[other])
            distances[one].append(directions + lengths * lengths)
            distances[other].append(distances[one][-1])
        neighbours, kept = count - self.rules.tolerate - 2, count - 2 * self.rules.tolerate
        scores = [math.fsum(sorted(each)[:neighbours]) for each in distances]
        chosen = sorted(sorted(range(count), key=scores.__getitem__)[:kept])
        return np.asarray(sum(self.vectors[index] for index in chosen) / np.float32(kept))
