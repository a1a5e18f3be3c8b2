"""Tensor fusion (Zadeh et al. 2017, arXiv:1707.07250)."""

import torch
from torch import Tensor, nn


class TensorFusion(nn.Module):
    """A linear layer on the outer product of three embeddings, each with a 1 appended.

    The product holds every unimodal, bimodal and trimodal term. It is never built: contracting the
    weight with one embedding at a time gives the same numbers.
    """

    def __init__(self, sizes: tuple[int, int, int], outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, *(size + 1 for size in sizes)))
        nn.init.kaiming_uniform_(self.weight)

    def forward(self, visual: Tensor, text: Tensor, structured: Tensor) -> Tensor:
        first, second, third = (
            nn.functional.pad(z, (0, 1), value=1) for z in (visual, text, structured)
        )
        fused = third @ self.weight.flatten(0, 2).T
        for embedding in (second, first):
            rows = fused.view(len(fused), -1, embedding.shape[1])
            fused = torch.bmm(embedding[:, None], rows.transpose(1, 2))[:, 0]
        return fused
