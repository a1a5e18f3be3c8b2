"""Gradient descent with server momentum: FedAvgM (Hsu et al. 2019, arXiv:1909.06335)."""

import numpy as np

from kanhe.protocol.job import Optimiser
from kanhe.protocol.vectors import Vector


class Momentum:
    def __init__(self, settings: Optimiser, parameters: int) -> None:
        self._decay = np.float32(settings.momentum)
        self.state: dict[str, Vector] = {}
        if settings.momentum:
            self.state["velocity"] = np.zeros(parameters, np.float32)

    def begin_round(self, *, new_stage: bool) -> None:
        pass

    def direction(self, update: Vector, block: slice) -> Vector:
        if not self.state:
            return update
        velocity = self.state["velocity"][block]
        velocity *= self._decay
        velocity += update
        return velocity
