"""Each method against torch's own."""

import hashlib

import numpy as np
import pytest
import torch

from kanhe import TorchLearner, initialise
from kanhe._base.errors import UsageError
from kanhe.federation import Optimiser
from kanhe.federation.optimisers.local_steps import run_local_steps
from kanhe.federation.party.trainer import train_alone
from kanhe.protocol.job import Stage
from tests.federation.learners import Quadratic
from tests.federation.support import make_plan


def descend(learner, make_optimiser, steps, penalty=lambda weights: 0, rate=lambda step: 1):
    weights = torch.tensor(learner.initial_weights())
    optimiser = make_optimiser([weights])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
    for step in range(steps):
        weights.grad = torch.from_numpy(learner.gradient(weights.numpy(), step).vector) + penalty(
            weights
        )
        optimiser.step()
        schedule.step()
    return weights.numpy()


@pytest.mark.parametrize(
    ("method", "theirs"),
    [
        (
            "adam",
            lambda weights: torch.optim.AdamW(weights, 0.05, (0.9, 0.99), 1e-4, weight_decay=0.1),
        ),
        ("sgd", lambda weights: torch.optim.SGD(weights, 0.05, momentum=0.9)),
    ],
)
def test_shared_methods_with_warm_up_and_decay(method, theirs):
    ours = Optimiser(method, 0.05, weight_decay=0.1 * (method == "adam"), warmup_rounds=3)
    actual = train_alone(make_plan(rounds=20, optimiser=ours), learner := Quadratic(0)).weights
    expected = descend(
        learner, theirs, 20, rate=lambda step: min(1, (step + 1) / 4) * (1 - step / 20)
    )
    np.testing.assert_allclose(actual, expected, atol=2e-5)


@pytest.mark.parametrize("strength", [0, 2])
def test_local_steps_and_fedprox(strength):
    learner, settings = (
        Quadratic(0, 50),
        Optimiser(local_steps=6, local_learning_rate=0.1, proximal=strength),
    )
    start = learner.initial_weights()
    moved = descend(learner, lambda w: torch.optim.SGD(w, 0.1), 6, lambda w: strength * (w - 3))
    np.testing.assert_allclose(
        run_local_steps(learner, settings, start, 1).vector, start - moved, atol=1e-5
    )


def test_initial_weights_and_updates_are_the_same_on_every_machine():
    """If this digest differs on some machine, its parties would drift from the others."""
    learner = TorchLearner(
        initialise(torch.nn.Linear(40, 30), 7), lambda m, _: (m.weight.square().sum(), 1)
    )
    plan = make_plan(rounds=9)
    weights = train_alone(type(plan)(learner.model, plan.optimiser, plan.stop), learner).weights
    assert hashlib.sha256(weights.tobytes()).hexdigest()[:16] == "fa508a40d7efb3b8"


def test_each_stage_is_a_training_of_its_own_part():
    def weights(rounds, rate, stage=None):
        plan = make_plan(rounds=rounds, optimiser=Optimiser("adam", rate, first_stage=stage))
        learner = Quadratic(0)
        learner.gradient = lambda weights, _, same=learner.gradient: same(weights, 0)
        return train_alone(plan, learner).weights

    staged = weights(12, 0.05, Stage(10, 5, 0.01))
    np.testing.assert_array_equal(staged[:10], weights(5, 0.01)[:10])
    np.testing.assert_array_equal(staged[10:], weights(7, 0.05)[10:])


def test_batch_norm_is_refused():
    with pytest.raises(UsageError, match="batch norm"):
        TorchLearner(torch.nn.BatchNorm1d(3))
