"""Running a trained model on a submission."""

import numpy as np
import torch

from kanhe._base.errors import InputError
from kanhe.features.pipeline.extracted import ExtractedSubmission
from kanhe.features.text import text_features
from kanhe.features.visual.inputs import VisualInputs
from kanhe.model.detections import Detections, detections_of
from kanhe.model.devices import best_device, use_one_core
from kanhe.model.file import ModelFile
from kanhe.model.inputs import batch
from kanhe.model.network import RiskNetwork, stored_name


def load_network(model: ModelFile) -> RiskNetwork:
    try:
        with torch.device("meta"):  # Random weights would advance the caller's generator.
            network = RiskNetwork(str(model.card.plan.model.settings["fusion"]))
        names = {stored_name(name): name for name in network.state_dict()}
        tensors = {names[name]: torch.tensor(each) for name, each in model.tensors.items()}
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError):
        raise InputError("the model file's tensors do not fit this version of kanhe") from None
    return network


class Scorer:
    def __init__(self, model: ModelFile) -> None:
        self._device, self._calibration = best_device(), model.card.calibration
        self._network = load_network(model).to(self._device).eval()

    def detect(self, visual: VisualInputs) -> Detections:
        """Run the edit detector on one document. Several threads may call this at once."""
        use_one_core()
        return detections_of(visual, self._network.detector.logits(visual.detector_input))

    def risks(self, extracted: ExtractedSubmission, detections: list[Detections]) -> np.ndarray:
        """One for each document. A submission's risk is the largest."""
        if not extracted.documents:
            return np.empty(0)
        use_one_core()
        visual = (each.visual for each in detections)
        text = (text_features(document.transcript) for document in extracted.documents)
        with torch.inference_mode():
            logits = self._network(
                batch(zip(visual, text, extracted.structured, strict=True), self._device)
            )
        return self._calibration.risk(logits.double().cpu().numpy())
