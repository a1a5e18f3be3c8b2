"""Running the network on fusion examples."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kanhe._base.progress import Progress, silent
from kanhe.model.calibration import Predictions
from kanhe.model.devices import best_device, use_one_core
from kanhe.model.file import ModelFile
from kanhe.model.inputs import batch, group_maximum
from kanhe.model.network import RiskNetwork
from kanhe.model.scorer import load_network
from kanhe.training.data.fusion_batches import FusionExample
from kanhe.training.data.variants import Variants

_CHUNK = 64

# Pages are independent, so each takes a core. A party in a simulation gets one core.
THREADS = ThreadPoolExecutor(torch.get_num_threads(), initializer=use_one_core)


class ExampleLogits(NamedTuple):
    """For each example, the highest value among its documents."""

    logits: Tensor
    edit_logits: Tensor
    squared_corrections: Tensor


def logits_of(
    network: RiskNetwork, variants: Variants, fusion_examples: Sequence[FusionExample]
) -> ExampleLogits:
    features = THREADS.map(
        variants.features, (each for draw in fusion_examples for each in draw.variants)
    )
    inputs = batch(features, network.head.weight.device)
    sizes = [len(draw.variants) for draw in fusion_examples]
    untrained, correction = network.terms(inputs)
    parts = untrained + correction, inputs.visual[:, 0], correction.square()
    return ExampleLogits(*(group_maximum(each, sizes) for each in parts))


def predict_with(
    network: RiskNetwork,
    variants: Variants,
    fusion_examples: Sequence[FusionExample],
    progress: Progress = silent,
) -> Predictions:
    logits = np.empty((2, len(fusion_examples)))
    with torch.no_grad():
        for start in range(0, len(fusion_examples), _CHUNK):
            part = logits_of(network, variants, fusion_examples[start : start + _CHUNK])
            logits[:, start : start + _CHUNK] = torch.stack(part[:2]).cpu()
            progress(
                "Trying the model", min(len(fusion_examples), start + _CHUNK), len(fusion_examples)
            )
    truth, weights = (
        np.array([getattr(each, name) for each in fusion_examples]) for name in ("truth", "weight")
    )
    return Predictions(truth, logits[0], logits[1], weights)


def predict(
    model: ModelFile, fusion_examples: Sequence[FusionExample], progress: Progress = silent
) -> Predictions:
    network = load_network(model).to(best_device())
    return predict_with(
        network, Variants(network.detector, model.detector_digest), fusion_examples, progress
    )
