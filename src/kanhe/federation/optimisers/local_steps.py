"""Several steps between rounds: FedAvg (McMahan et al. 2017, arXiv:1602.05629)."""

import numpy as np

from kanhe.federation.learner import Gradient, Learner
from kanhe.federation.optimisers.fedprox import proximal_gradient
from kanhe.protocol.job import Optimiser
from kanhe.protocol.vectors import Vector


def run_local_steps(
    learner: Learner, settings: Optimiser, weights: Vector, number: int
) -> Gradient:
    """With one local step, the gradient. With more, the starting weights minus the final ones."""
    steps = range((number - 1) * settings.local_steps, number * settings.local_steps)
    if len(steps) == 1:
        return learner.gradient(weights, steps[0])
    local, weight, loss = weights.copy(), 0.0, 0.0
    for step in steps:
        gradient = learner.gradient(local, step)
        pull = proximal_gradient(settings.proximal, local, weights)
        local -= np.float32(settings.local_learning_rate) * (gradient.vector + pull)
        weight += gradient.weight
        loss += gradient.weight * gradient.loss
    return Gradient(weights - local, weight / len(steps), loss / weight if weight else 0.0)
