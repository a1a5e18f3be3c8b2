"""Small learners that party processes import by name."""

import json
import os
import signal
import time

import numpy as np

from kanhe.federation.learner import Gradient, Validation, describe_model

PARAMETERS = 70_000  # More than one sealed chunk.


class Quadratic:
    """Each party pulls the weights towards its own target, with noise that depends on the step."""

    def __init__(
        self,
        seed,
        parameters=PARAMETERS,
        pause=0.0,
        poison_from=None,
        salt=0,
        factor=1,
        dies_at=None,
        weight=None,
    ):
        self.weight = 10.0 + seed if weight is None else weight
        self.factor, self.dies_at, self.merchant_count = factor, dies_at, 8
        self.seed, self.pause, self.poison_from, self.salt = seed, pause, poison_from, salt
        self.target = np.random.default_rng(seed).standard_normal(parameters, np.float32)
        self.model = describe_model(
            "quadratic", {"w": [parameters]}, self.initial_weights(), statistics=2
        )

    def initial_weights(self):
        return np.full_like(self.target, 3)

    def gradient(self, weights, step):
        time.sleep(self.pause)
        if step == self.dies_at:
            os.kill(os.getpid(), signal.SIGKILL)
        generator = np.random.default_rng([self.seed, step, self.salt])
        vector = weights - self.target + 0.1 * generator.standard_normal(len(weights), np.float32)
        if self.poison_from is not None and step >= self.poison_from:
            vector[7] = np.nan
        return Gradient(vector * np.float32(self.factor), self.weight, self.validate(weights).loss)

    def validate(self, weights):
        loss = float(np.mean(np.square(weights - self.target))) / 2
        return Validation(5.0, loss, (1.0, float(self.seed)))

    def merchant_gradient(self, weights, merchant, step):
        return self.gradient(weights, merchant).vector

    def merchant_statistics(self, weights):
        return [(1.0, 0.0)] * self.merchant_count

    def export(self, outcome):
        return outcome.head + outcome.weights.tobytes()


def quadratic(argument):
    return Quadratic(**json.loads(argument))


def weights_of(model_file):
    return np.frombuffer(model_file.read_bytes()[32:], np.float32)
