"""The whole network: three encoders, their fusion, and a logit for each document."""

from torch import Tensor, nn

from kanhe.features.structured import STRUCTURED_FEATURES
from kanhe.features.text import TEXT_FEATURES
from kanhe.model.encoders import VisualEncoder, vector_encoder
from kanhe.model.fusion import TensorFusion
from kanhe.model.inputs import Inputs

_VISUAL, _TEXT, _STRUCTURED, _FUSED = 12, 6, 6, 24


class RiskNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.visual = VisualEncoder(_VISUAL)
        self.text = vector_encoder(TEXT_FEATURES, _TEXT)
        self.structured = vector_encoder(STRUCTURED_FEATURES, _STRUCTURED)
        self.fusion = TensorFusion((_VISUAL, _TEXT, _STRUCTURED), _FUSED)
        self.head = nn.Sequential(nn.SiLU(), nn.Linear(_FUSED, 1))

    def forward(self, inputs: Inputs) -> Tensor:
        embeddings = self.visual(inputs), self.text(inputs.text), self.structured(inputs.structured)
        logits: Tensor = self.head(self.fusion(*embeddings))[:, 0]
        return logits
