"""Training the edit detector with checkpoints to resume from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from kanhe.features.practice.samples import PracticeSample
from kanhe.model.detector import EditDetector
from kanhe.model.devices import best_device
from kanhe.training.learners.detector_loss import sample_loss

_LEARNING_RATE, _WEIGHT_DECAY, _WARMUP_STEPS, _DECAYING_SHARE = 0.004, 0.05, 30, 0.7
_BACKBONE_FACTOR = 4  # Its kernels are stored about ten times as large as the other weights.


class Trainer:
    """Muon (Jordan et al. 2024) trains the matrices and kernels, and AdamW the rest."""

    def __init__(self, detector: EditDetector, steps: int) -> None:
        self.detector, self.steps, self.losses = detector.to(best_device()), steps, list[float]()
        trained = [each for each in self.detector.parameters() if each.requires_grad]
        # Muon takes only matrices, so it gets a flat view of each kernel.
        self._views = {
            each: nn.Parameter(each.detach().flatten(1))
            for each in trained
            if each.ndim > 1 and len(each) > 1
        }
        backbone = set(self.detector.appearance.backbone.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [view for each, view in self._views.items() if each not in backbone]},
            {
                "params": [view for each, view in self._views.items() if each in backbone],
                "lr": _BACKBONE_FACTOR * _LEARNING_RATE,
                "weight_decay": 0.0,
            },
        ]
        rest = [each for each in trained if each not in self._views]
        self._optimisers = [
            torch.optim.Muon(
                groups, _LEARNING_RATE, _WEIGHT_DECAY, 0.9, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, _LEARNING_RATE, (0.9, 0.98), weight_decay=0),
        ]
        self._groups = [
            (group, group["lr"]) for each in self._optimisers for group in each.param_groups
        ]

    def step(self, samples: Sequence[PracticeSample]) -> None:
        done, total = len(self.losses), 0.0
        self.detector.zero_grad()
        for sample in samples:
            loss = sample_loss(self.detector(sample.detector_input), sample) / len(samples)
            torch.autograd.backward(loss)
            total += loss.item()
        for parameter, view in self._views.items():
            assert parameter.grad is not None
            view.grad = parameter.grad.flatten(1)
        share = min(1, (done + 1) / _WARMUP_STEPS, (1 - done / self.steps) / _DECAYING_SHARE)
        for group, highest in self._groups:
            group["lr"] = highest * share
        for optimiser in self._optimisers:
            optimiser.step()
        self.losses.append(total)

    def save(self, path: Path) -> None:
        tensors: dict[str, Tensor] = {"losses": torch.tensor(self.losses)}
        tensors |= {f"weights/{name}": each for name, each in self.detector.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for place, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{place}/{name}": each for name, each in state.items()}
        safetensors.torch.save_file(tensors, partial := path.with_suffix(".partial"))
        partial.replace(path)

    def resume(self, path: Path) -> None:
        tensors = safetensors.torch.load_file(path, str(best_device()))
        self.losses = tensors.pop("losses").tolist()
        self.detector.load_state_dict(
            {name: tensors.pop(f"weights/{name}") for name in self.detector.state_dict()}
        )
        for key, tensor in tensors.items():
            number, place, name = key.split("/")
            optimiser = self._optimisers[int(number)]
            parameters = [each for group in optimiser.param_groups for each in group["params"]]
            optimiser.state[parameters[int(place)]][name] = tensor
