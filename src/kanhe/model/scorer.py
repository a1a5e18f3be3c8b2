"""Running a trained model on a submission."""

import numpy as np
import torch

from kanhe._base.errors import InputError
from kanhe.features.arrays import pack, unpack
from kanhe.features.pipeline.extractor import Case
from kanhe.features.text import text_features
from kanhe.features.visual.inputs import Sight
from kanhe.model.detections import Inspection, inspection_of
from kanhe.model.devices import best_device, use_one_core
from kanhe.model.file import ModelFile
from kanhe.model.inputs import batch
from kanhe.model.network import RiskNetwork


def load_network(model: ModelFile) -> RiskNetwork:
    try:
        with torch.device("meta"):  # Random weights would draw on the calling program's generator.
            network = RiskNetwork(str(model.card.plan.model.settings["fusion"]))
        tensors = {name: torch.tensor(each) for name, each in model.tensors.items()}
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError):
        raise InputError("the model file's tensors do not fit this version of kanhe") from None
    return network


class Scorer:
    def __init__(self, model: ModelFile) -> None:
        self._device, self._calibration = best_device(), model.card.calibration
        self._network = load_network(model).to(self._device).eval()

    def inspect(self, packed: bytes) -> bytes:
        """From a `Sight` to an `Inspection`. Threads call it side by side."""
        use_one_core()
        sight = unpack(packed, Sight)
        return pack(inspection_of(sight, self._network.detector.logits(sight.traces)))

    def risks(self, case: Case, inspections: list[Inspection]) -> np.ndarray:
        """One for each document. A submission's risk is the largest."""
        if not case.items:
            return np.empty(0)
        use_one_core()
        visual = (each.visual for each in inspections)
        text = (text_features(item.transcript) for item in case.items)
        with torch.inference_mode():
            logits = self._network(
                batch(zip(visual, text, case.structured, strict=True), self._device)
            )
        return self._calibration.risk(logits.double().cpu().numpy())
