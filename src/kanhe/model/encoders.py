"""One trainable encoder for each modality. None has batch norm, which would couple a batch."""

import torch
from torch import Tensor, nn

from kanhe.features.visual import PAGE_FEATURES, REGION_FEATURES
from kanhe.model.inputs import Inputs, group_maximum


def vector_encoder(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 32), nn.SiLU(), nn.Linear(32, outputs), nn.Tanh())


class VisualEncoder(nn.Module):
    """Scores each region from its residual and its texture; a document is as odd as its oddest."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.tile = nn.Sequential(
            nn.Conv2d(3, 8, 4, stride=2),
            nn.SiLU(),
            nn.Conv2d(8, 16, 3, stride=2),
            nn.SiLU(),
            nn.Conv2d(16, 8, 3, stride=2),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
        )
        self.region = nn.Sequential(nn.Linear(8 + REGION_FEATURES, 32), nn.SiLU(), nn.Linear(32, 8))
        self.document = vector_encoder(8 + PAGE_FEATURES, outputs)

    def forward(self, inputs: Inputs) -> Tensor:
        pixels = inputs.tiles.permute(0, 3, 1, 2).float()
        residual = pixels[:, :, 1:-1, 1:-1] - nn.functional.avg_pool2d(pixels, 3, 1)
        regions = self.region(torch.cat([self.tile(torch.tanh(residual / 8)), inputs.regions], 1))
        oddest = group_maximum(regions, inputs.owners, len(inputs.page))
        embedding: Tensor = self.document(torch.cat([oddest, inputs.page], 1))
        return embedding
