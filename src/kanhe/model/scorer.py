"""Running a trained model on a submission."""

import numpy as np
import torch

from kanhe._base.errors import InputError
from kanhe.features.examiner import Case
from kanhe.model.file import ModelFile
from kanhe.model.inputs import batch
from kanhe.model.network import RiskNetwork


def load_network(model: ModelFile) -> RiskNetwork:
    network = RiskNetwork()
    try:
        network.load_state_dict({name: torch.tensor(each) for name, each in model.tensors.items()})
    except RuntimeError:
        raise InputError("the model file's tensors do not fit this version of kanhe") from None
    return network


class Scorer:
    def __init__(self, model: ModelFile) -> None:
        self._network, self._calibration = load_network(model).eval(), model.card.calibration

    def risks(self, case: Case) -> np.ndarray:
        """One for each document. A submission's risk is the largest."""
        if not case.items:
            return np.empty(0)
        with torch.inference_mode():
            logits = self._network(batch([item.examined for item in case.items], case.structured))
        return self._calibration.risk(logits.double().numpy())
