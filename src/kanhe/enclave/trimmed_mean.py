"""The coordinate-wise trimmed mean (Yin et al. 2018, arXiv:1803.01498)."""

import numpy as np

from kanhe.enclave.robust import Robust
from kanhe.protocol.vectors import Vector, blocks


class TrimmedMean(Robust):
    def result(self) -> Vector:
        mean, trimmed = np.empty(self.parameters, np.float32), self.rules.tolerate
        for block in blocks(self.parameters):
            kept = np.sort([vector[block] for vector in self.vectors], 0)[trimmed:-trimmed]
            mean[block] = sum(kept) / np.float32(len(kept))
        return mean
