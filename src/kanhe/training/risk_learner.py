"""The risk model as the federation sees it."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor

from kanhe._base.errors import InputError
from kanhe.features import FEATURE_VERSION
from kanhe.federation.learner import Outcome, Validation
from kanhe.model import calibration
from kanhe.model.file import Card, Federated, ModelFile
from kanhe.model.inputs import batch, group_maximum
from kanhe.model.network import RiskNetwork
from kanhe.model.scorer import load_network
from kanhe.protocol.job import Count, Plan, Positive
from kanhe.protocol.vectors import Vector
from kanhe.training.examples import Example, Examples
from kanhe.training.recipe import MODEL_NAME
from kanhe.training.torch_learner import Loss, TorchLearner, initialise

_VALIDATION_BATCH = 64


class Settings(msgspec.Struct, frozen=True):
    """They are part of the job, so all parties use the same."""

    seed: int = 0
    batch_size: Count = 32
    forged_weight: Positive = 2.0
    feature_version: int = FEATURE_VERSION
    synthetic: int = 0

    @classmethod
    def of(cls, plan: Plan) -> "Settings":
        """With this installation's feature version, so that a mismatch shows."""
        try:
            return msgspec.convert(plan.model.settings | {"feature_version": FEATURE_VERSION}, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"the job's model settings are not valid: {error}") from None


class RiskLearner(TorchLearner):
    def __init__(
        self, examples: Examples, settings: Settings, start: Path | str | None = None
    ) -> None:
        earlier = ModelFile.load(start) if start else None
        super().__init__(
            load_network(earlier) if earlier else initialise(RiskNetwork(), settings.seed),
            lambda _, step: self.loss(self.batch_at(step)),
            name=MODEL_NAME,
            statistics=2 * calibration.BINS + 1,
            settings=msgspec.structs.asdict(settings),
        )
        self._examples, self._settings = examples, settings
        self._merchants = _by_merchant(examples.training)
        self.merchant_count = len(self._merchants)
        self._continues_synthetic = bool(earlier and earlier.card.synthetic)

    def batch_at(self, step: int) -> list[Example]:
        """Each pass over the data takes every example once, in an order of its own."""
        training = self._examples.training
        size = min(self._settings.batch_size, len(training))
        places = (divmod(each, len(training)) for each in range(step * size, (step + 1) * size))
        seed = self._settings.seed
        return [training[_order(seed, epoch, len(training))[place]] for epoch, place in places]

    def loss(self, examples: Sequence[Example]) -> Loss:
        return self._mean_loss(self._logits(examples), examples)

    def validate(self, weights: Vector) -> Validation:
        held_out = self._examples.held_out
        self.load(weights).eval()
        with torch.no_grad():
            starts = range(0, len(held_out), _VALIDATION_BATCH)
            parts = [self._logits(held_out[start : start + _VALIDATION_BATCH]) for start in starts]
            logits = torch.cat(parts or [torch.empty(0)])
            loss, weight = self._mean_loss(logits, held_out)
        counts = calibration.histograms(
            logits.numpy(), np.array([each.forged for each in held_out])
        )
        return Validation(
            weight, loss.item() if weight else 0.0, [*counts, self._examples.synthetic]
        )

    def merchant_gradient(self, weights: Vector, merchant: int) -> Vector:
        return self.gradient_of(weights, lambda: self.loss(self._merchants[merchant])).vector

    def merchant_statistics(self, weights: Vector) -> Iterator[list[float]]:
        self.load(weights).eval()
        for examples in _by_merchant(self._examples.held_out):
            forged = np.array([each.forged for each in examples])
            yield [*calibration.histograms(self._logits(examples).detach().numpy(), forged), 0]

    def export(self, outcome: Outcome) -> bytes:
        job, (*counts, synthetic_parties) = outcome.job, outcome.closing.statistics
        losses = tuple(round(each.loss / (each.weight or 1), 5) for each in outcome.history)
        if privacy := outcome.plan.privacy:
            # Most bins are empty, and their noise would swamp the rest.
            counts = [each * (each > 4 * privacy.statistics_noise) for each in counts]
            synthetic_parties, losses = self._settings.synthetic, ()
        federated = None
        if job:
            federated = Federated(job.hash.hex(), outcome.head.hex(), job.names, job.protection)
        tallies = [*outcome.history, outcome.closing]
        card = Card(
            1,
            FEATURE_VERSION,
            calibration.fit(counts),
            synthetic_parties > 0 or self._continues_synthetic,
            outcome.plan,
            outcome.stop_reason,
            len(outcome.history),
            losses,
            tuple(
                (rounds, round(each.validation_loss / each.validation_weight, 5))
                for rounds, each in enumerate(tallies)
                if each.validation_weight
            ),
            federated,
        )
        return ModelFile(card, self.tensors(outcome.weights)).to_bytes()

    def _logits(self, examples: Sequence[Example]) -> Tensor:
        documents = [each for example in examples for each in example.documents]
        inputs = batch([each.load() for each in documents], [each.structured for each in documents])
        owners = torch.tensor([i for i, example in enumerate(examples) for _ in example.documents])
        return group_maximum(self.module(inputs), owners, len(examples))

    def _mean_loss(self, logits: Tensor, examples: Sequence[Example]) -> Loss:
        forged = torch.tensor([float(each.forged) for each in examples])
        weights = 1 + (self._settings.forged_weight - 1) * forged
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, forged, reduction="none"
        )
        return (weights * losses).sum() / weights.sum(), weights.sum().item()


def _by_merchant(examples: Sequence[Example]) -> list[list[Example]]:
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.merchant, []).append(example)
    return list(groups.values())


@functools.lru_cache(4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.argsort(np.random.PCG64([seed, epoch]).random_raw(count))
