"""Adam on the combined update: FedAdam (Reddi et al. 2021, arXiv:2003.00295)."""

import numpy as np

from kanhe.protocol.job import Optimiser
from kanhe.protocol.vectors import Vector


class Adam:
    def __init__(self, settings: Optimiser, parameters: int) -> None:
        self._decays = np.array([settings.momentum, settings.variance_decay], np.float32)
        self._epsilon = np.float32(settings.epsilon)
        self.state: dict[str, Vector] = {
            "mean": np.zeros(parameters, np.float32),
            "variance": np.zeros(parameters, np.float32),
            "decayed": np.ones(2, np.float32),  # A running product, as pow() is not exact.
        }

    def begin_round(self, *, new_stage: bool) -> None:
        if new_stage:
            self.state["decayed"][:] = 1
        self.state["decayed"] *= self._decays

    def direction(self, update: Vector, block: slice) -> Vector:
        mean, variance = self.state["mean"][block], self.state["variance"][block]
        mean *= self._decays[0]
        mean += (1 - self._decays[0]) * update
        variance *= self._decays[1]
        variance += (1 - self._decays[1]) * update * update
        mean_bias, variance_bias = 1 - self.state["decayed"]
        direction: Vector = (mean / mean_bias) / (np.sqrt(variance / variance_bias) + self._epsilon)
        return direction
