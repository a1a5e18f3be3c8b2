"""The federation's learner for the risk model. It trains the edit detector, then the fusion."""

import functools
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
import torch
from torch import Tensor

from kanhe.features import FEATURE_VERSION
from kanhe.federation.learner import Gradient, Outcome, Validation
from kanhe.model import calibration
from kanhe.model.calibration import Truth
from kanhe.model.devices import best_device, repeatable
from kanhe.model.file import Card, Federated, ModelFile, detector_digest
from kanhe.model.network import stored_name
from kanhe.protocol.job import Optimiser
from kanhe.protocol.vectors import Vector
from kanhe.training.config.defaults import MODEL_NAME
from kanhe.training.data.dataset import Example, Examples
from kanhe.training.data.detector_batches import DetectorExample, DocumentPool
from kanhe.training.data.fusion_batches import FusionBatches, FusionExample
from kanhe.training.data.variants import Variants
from kanhe.training.learners.detector_loss import example_loss
from kanhe.training.learners.inference import THREADS, logits_of, predict_with
from kanhe.training.learners.initialisation import InitialModel
from kanhe.training.learners.torch_learner import Loss, TorchLearner

_WRONG_LABELS = 0.02  # The share that the loss allows for. It keeps each example's loss below 4.
# Only known forgeries may move the fusion far from the detector's score. Without this penalty it
# memorises the practice edits of a few hundred documents, and ranks new ones worse.
_CORRECTION_PENALTY = 0.1


class RiskLearner(TorchLearner):
    def __init__(self, examples: Examples, initial: InitialModel, optimiser: Optimiser) -> None:
        self._network, self._settings, self._earlier = initial
        # The backbone finds general features. Adjusting it would add a quarter to a round's time.
        self._network.detector.appearance.backbone.requires_grad_(False)
        super().__init__(
            self._network.to(best_device()),
            name=MODEL_NAME,
            statistics=calibration.COUNTS + 1,
            settings=self._settings.for_job(),
        )
        self.detector_parameters = sum(
            each.numel() for each in self._network.detector.parameters() if each.requires_grad
        )
        self._examples, self._detector_steps = (
            examples,
            optimiser.first_rounds * optimiser.local_steps,
        )
        self.pool, self.batches = (
            DocumentPool(examples.training),
            FusionBatches(examples.training, self._settings),
        )
        self._seen: tuple[Vector, Variants] | None = None

    def tensor_name(self, name: str) -> str:
        return stored_name(name)

    def gradient(self, weights: Vector, step: int) -> Gradient:
        return self._gradient(weights, step, self.pool, self.batches)

    def validate(self, weights: Vector) -> Validation:
        fusion_examples = FusionBatches(self._examples.held_out, self._settings).for_validation()
        predictions = predict_with(self._network, self._variants(weights), fusion_examples)
        loss, weight = self._mean_loss(torch.from_numpy(predictions.logits), fusion_examples)
        counts = [*calibration.histograms(predictions), self._examples.synthetic]
        return Validation(weight, loss.item() if weight else 0.0, counts)

    @property
    def merchant_count(self) -> int:
        return len(self._merchants)

    def merchant_gradient(self, weights: Vector, merchant: int, step: int) -> Vector:
        """The gradient from one merchant's data alone, including the donors for its edits."""
        own = self._merchants[merchant]
        return self._gradient(
            weights, step, DocumentPool(own), FusionBatches(own, self._settings)
        ).vector

    def merchant_statistics(self, weights: Vector) -> Iterator[list[float]]:
        variants = self._variants(weights)
        for own in _by_merchant(self._examples.held_out):
            fusion_examples = FusionBatches(own, self._settings).for_validation()
            yield [
                *calibration.histograms(predict_with(self._network, variants, fusion_examples)),
                0,
            ]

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
        tensors, kept = self.tensors(outcome.weights), None
        if self._earlier and self._earlier.detector_digest == detector_digest(tensors):
            kept = self._earlier.card.calibration
        fitted = calibration.fit_after_training(counts, kept, noisy=bool(privacy))
        practised = self._settings.practice and tensors[stored_name("detector.head.weight")].any()
        if not (practised or (kept and kept.edit_threshold is not None)):
            fitted = msgspec.structs.replace(fitted, edit_threshold=None)
        card = Card(
            1,
            FEATURE_VERSION,
            fitted,
            synthetic_parties > 0 or bool(self._earlier and self._earlier.card.synthetic),
            outcome.plan,
            outcome.stop_reason,
            len(outcome.history),
            losses,
            tuple(
                (rounds, round(each.validation_loss / each.validation_weight, 5))
                for rounds, each in enumerate([*outcome.history, outcome.closing])
                if each.validation_weight
            ),
            federated,
        )
        return ModelFile(card, tensors).to_bytes()

    @functools.cached_property
    def _merchants(self) -> list[list[Example]]:
        return _by_merchant(self._examples.training)

    @repeatable()
    def _gradient(
        self, weights: Vector, step: int, pool: DocumentPool, batches: FusionBatches
    ) -> Gradient:
        if step >= self._detector_steps:
            variants, fusion_examples = (
                self._variants(weights),
                batches.at(step - self._detector_steps),
            )
            found = logits_of(self._network, variants, fusion_examples)
            return self.gradient_of(
                self._mean_loss(found.logits, fusion_examples, found.squared_corrections)
            )
        self.load(weights)
        detector_batch = pool.detector_batch(self._settings.pages, self._settings.seed, step)
        parts, count = (
            list(THREADS.map(self._gradient_of, detector_batch)),
            max(1, len(detector_batch)),
        )
        vector = sum((each.vector for each in parts), np.zeros_like(weights)) / np.float32(count)
        return Gradient(vector, len(detector_batch), sum(each.loss for each in parts) / count)

    def _gradient_of(self, item: DetectorExample) -> Gradient:
        loss = example_loss(self._network.detector, item, practice=bool(self._settings.practice))
        return self.gradient_of((loss, 1))

    def _variants(self, weights: Vector) -> Variants:
        """Load `weights`, and return the `Variants` for the detector in them."""
        self.load(weights)
        detector = weights[: self.detector_parameters]
        if self._seen is None or not np.array_equal(self._seen[0], detector):
            digest = detector_digest(self.tensors(weights))
            self._seen = detector.copy(), Variants(self._network.detector, digest)
        return self._seen[1]

    def _mean_loss(
        self,
        logits: Tensor,
        fusion_examples: Sequence[FusionExample],
        squared_corrections: Tensor | float = 0.0,
    ) -> Loss:
        truth = logits.new_tensor([each.truth for each in fusion_examples])
        weights = logits.new_tensor([each.weight for each in fusion_examples])
        weights = weights * torch.where(truth == Truth.FORGED, self._settings.forged_weight, 1)
        right = torch.where(truth == Truth.GENUINE, -logits, logits).sigmoid()
        losses = -torch.log(_WRONG_LABELS + (1 - _WRONG_LABELS) * right)
        losses = losses + _CORRECTION_PENALTY * (truth != Truth.FORGED) * squared_corrections
        return (weights * losses).sum() / weights.sum(), weights.sum().item()


def _by_merchant(examples: Sequence[Example]) -> list[list[Example]]:
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.merchant, []).append(example)
    return list(groups.values())
