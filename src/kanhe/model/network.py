"""The whole network: the edit detector, three encoders, their fusion, and a logit per document."""

import torch
from torch import Tensor, nn

from kanhe.features.structured import FINDING_CODES, STRUCTURED_FEATURES
from kanhe.features.text import TEXT_FEATURES
from kanhe.model.detections import SCORES, VISUAL_FEATURES
from kanhe.model.detector import EditDetector
from kanhe.model.fusion import FUSIONS
from kanhe.model.inputs import Inputs

SIZES, FUSED = (12, 6, 6), 24
FINDING_COLUMNS = [column for column, codes in enumerate(FINDING_CODES) if codes]
# Model files and jobs use these names for some layers. Changing them would break existing files.
_STORED_NAMES = {
    "head": "verdict",
    "copy_head": "copy_verdict",
    "appearance_head": "sight_verdict",
    "appearance_only": "sight",
    "copy_move": "twins",
    "copy_move_along": "twins_along",
}


class RiskNetwork(nn.Module):
    """The detector's parameters come first, as it is trained first."""

    def __init__(self, fusion: str = "tensor") -> None:
        super().__init__()
        self.detector = EditDetector()
        inputs = (VISUAL_FEATURES, TEXT_FEATURES, STRUCTURED_FEATURES)
        self.visual, self.text, self.structured = map(_encoder, inputs, SIZES)
        self.fusion = FUSIONS[fusion](SIZES, FUSED)
        self.head = nn.Linear(FUSED, 1)
        # What each finding adds before any training. Most are too rare for a platform to learn.
        self.findings = nn.Linear(len(FINDING_COLUMNS), 1, bias=False).requires_grad_(False)

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.add(*self.terms(inputs))

    def terms(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The logit from the detector and the findings, and the fusion's correction to it."""
        scores, page_colour = inputs.visual[:, :SCORES], inputs.visual[:, SCORES:]
        visual = self.visual(torch.cat([scores / 4, page_colour], 1))
        fused = self.fusion(visual, self.text(inputs.text), self.structured(inputs.structured))
        findings = self.findings(inputs.structured[:, FINDING_COLUMNS])
        return scores[:, 0] + findings[:, 0], self.head(nn.functional.silu(fused))[:, 0]


def stored_name(name: str) -> str:
    """A tensor's name in a model file, from its name in the network."""
    return ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))


def _encoder(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 32), nn.SiLU(), nn.Linear(32, outputs), nn.Tanh())
