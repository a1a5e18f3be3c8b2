"""Federating a torch module."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from kanhe._base.errors import UsageError
from kanhe.federation.learner import Gradient, Outcome, Validation, describe_model
from kanhe.protocol.vectors import Vector

Loss = tuple[Tensor, float]
"""A mean loss, and its denominator: the number of examples, or the sum of their weights."""


class TorchLearner:
    """Presents a torch module to the federation as one flat vector.

    Args:
        module: The module to train. Batch norm is refused, as its statistics are not shared.
        batch_loss: `batch_loss(module, step)` returns the mean loss and its denominator. It must
            choose its batch from `step` alone. Torch's own generator is seeded from the step, so
            dropout and `torch.randint` are safe to use. Without it, the learner can only describe
            its model.
        validation_loss: `validation_loss(module)` returns the same pair for held-out data.
        name: The model's name in the job.
        statistics: How many numbers a subclass's `validate` reports for the parties to add up.
        settings: Values to record in the job, which must be the same at every party.

    Example:
        x, y = torch.eye(4), torch.arange(4)
        def batch_loss(module, step):
            return torch.nn.functional.cross_entropy(module(x), y), len(y)
        module = kanhe.initialise(torch.nn.Linear(4, 4), seed=0)
        learner = kanhe.TorchLearner(module, batch_loss)
        gradient = learner.gradient(learner.initial_weights(), step=0)
    """

    def __init__(
        self,
        module: nn.Module,
        batch_loss: Callable[[Any, int], Loss] | None = None,
        validation_loss: Callable[[Any], Loss] | None = None,
        *,
        name: str = "torch-module",
        statistics: int = 0,
        settings: Mapping[str, str | int | float] | None = None,
    ) -> None:
        if any(getattr(part, "track_running_stats", False) for part in module.modules()):
            raise UsageError(
                "batch norm keeps statistics that a federation does not share; "
                "use nn.GroupNorm or nn.LayerNorm"
            )
        self.module, self._batch_loss, self._validation_loss = module, batch_loss, validation_loss
        self._trained = {key: each for key, each in module.named_parameters() if each.requires_grad}
        self._initial = _flatten([each.detach() for each in self._trained.values()])
        shapes = {self.tensor_name(key): each.shape for key, each in self._trained.items()}
        self.model = describe_model(
            name, shapes, self._initial, statistics=statistics, settings=settings
        )

    def initial_weights(self) -> Vector:
        return self._initial

    def gradient(self, weights: Vector, step: int) -> Gradient:
        batch_loss = self._batch_loss
        assert batch_loss, "a learner without a loss can only describe its model"
        with torch.random.fork_rng():
            torch.manual_seed(step)
            return self.gradient_of(batch_loss(self.load(weights).train(), step))

    def gradient_of(self, computed: Loss) -> Gradient:
        """The gradient of a loss that was computed with the weights that are now loaded."""
        loss, weight = computed
        parts = torch.autograd.grad(loss, [*self._trained.values()], materialize_grads=True)
        return Gradient(_flatten(list(parts)), float(weight), loss.item())

    def validate(self, weights: Vector) -> Validation:
        if self._validation_loss is None:
            return Validation()
        with torch.no_grad():
            loss, weight = self._validation_loss(self.load(weights).eval())
        return Validation(float(weight), loss.item())

    def export(self, outcome: Outcome) -> bytes:
        """The module's state as safetensors. The module keeps the final weights."""
        return safetensors.numpy.save(self.tensors(outcome.weights))

    def tensor_name(self, name: str) -> str:
        """What the job and the model file call the module's tensor `name`."""
        return name

    def tensors(self, weights: Vector) -> dict[str, np.ndarray]:
        state = self.load(weights).state_dict()
        return {
            self.tensor_name(key): each.cpu().contiguous().numpy() for key, each in state.items()
        }

    def load(self, weights: Vector) -> nn.Module:
        sizes = [each.numel() for each in self._trained.values()]
        parts = torch.split(torch.from_numpy(weights), sizes)
        with torch.no_grad():
            for parameter, part in zip(self._trained.values(), parts, strict=True):
                parameter.copy_(part.view(parameter.shape))
        return self.module


def initialise(module: nn.Module, seed: int) -> nn.Module:
    """Give `module` random weights that are the same on every processor. Torch's own are not.

    Matrices and kernels become uniform with variance 1 / fan-in, from the raw output of PCG64.
    Biases become zero. Constant tensors, such as a norm's scale, stay as they are.

    Args:
        module: The module to change in place. It is also returned.
        seed: The random seed. Every party must use the same one.

    Example:
        module = kanhe.initialise(torch.nn.Linear(64, 10), seed=0)
    """
    generator = np.random.PCG64(seed)
    with torch.no_grad():
        for key, parameter in module.named_parameters():
            if parameter.ndim > 1:
                unit = (generator.random_raw(parameter.numel()) >> np.uint64(11)) / 2.0**52 - 1
                bound = math.sqrt(3 / parameter[0].numel())
                parameter.copy_(torch.from_numpy(unit * bound).view(parameter.shape))
            elif "bias" in key.rpartition(".")[2]:
                parameter.zero_()
    return module


def _flatten(tensors: list[Tensor]) -> Vector:
    return torch.cat([tensor.reshape(-1) for tensor in tensors]).float().cpu().numpy()
