"""Ways to combine three embeddings. Tensor fusion is the default; the others are for comparison."""

import torch
from torch import Tensor, nn


class TensorFusion(nn.Module):
    """A linear layer on the outer product of three embeddings, each with a 1 appended.

    The product holds every unimodal, bimodal and trimodal term (Zadeh et al. 2017,
    arXiv:1707.07250). It is never built: contracting the weight with the last two embeddings, and
    then with the first, gives the same numbers. That saves most when the first is the largest.
    """

    def __init__(self, sizes: tuple[int, int, int], outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, *(size + 1 for size in sizes)))
        nn.init.kaiming_uniform_(self.weight)

    def forward(self, visual: Tensor, text: Tensor, structured: Tensor) -> Tensor:
        first, second, third = map(_with_one, (visual, text, structured))
        # `pairs` is batch x (second * third), and `rows` is batch x (outputs * first).
        pairs = (second[:, :, None] * third[:, None]).flatten(1)
        rows = nn.functional.linear(pairs, self.weight.flatten(2).flatten(0, 1))
        return (rows.view(len(rows), len(self.weight), -1) * first[:, None]).sum(2)


class LowRankFusion(nn.Module):
    """Tensor fusion with a weight of low rank (Liu et al. 2018, arXiv:1806.00064).

    The weight is a sum of `rank` outer products, so each embedding is projected by itself, and the
    projections are multiplied.
    """

    def __init__(self, sizes: tuple[int, int, int], outputs: int, rank: int = 4) -> None:
        super().__init__()
        self._rank = rank
        self.factors = nn.ModuleList(
            nn.Linear(size + 1, rank * outputs, bias=False) for size in sizes
        )

    def forward(self, *embeddings: Tensor) -> Tensor:
        first, second, third = (
            factor(_with_one(each)) for factor, each in zip(self.factors, embeddings, strict=True)
        )
        fused: Tensor = (first * second * third).view(len(first), self._rank, -1).sum(1)
        return fused


class Concatenation(nn.Linear):
    def __init__(self, sizes: tuple[int, int, int], outputs: int) -> None:
        super().__init__(sum(sizes), outputs)

    def forward(self, *embeddings: Tensor) -> Tensor:
        return super().forward(torch.cat(embeddings, 1))


FUSIONS = {"tensor": TensorFusion, "low_rank": LowRankFusion, "concatenation": Concatenation}


def _with_one(embedding: Tensor) -> Tensor:
    return nn.functional.pad(embedding, (0, 1), value=1)
