"""A training step of the tensor fusion network, against the usual explicit outer product."""

import json
import statistics
import time

import torch
from torch import nn

from kanhe.model.fusion import TensorFusion
from kanhe.model.network import FUSED, SIZES

# Embeddings, outputs and batch.
SHAPES = {"as published": ((128, 32, 32), 128, 256), "kanhe's own": (SIZES, FUSED, 48)}


class Explicit(nn.Module):
    """As in the paper's code, with or without its dropout on the tensor."""

    def __init__(self, sizes, outputs, dropout):
        super().__init__()
        size = (sizes[0] + 1) * (sizes[1] + 1) * (sizes[2] + 1)
        self.layer = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, outputs))

    def forward(self, *embeddings):
        a, b, c = (torch.cat([torch.ones(len(z), 1), z], 1) for z in embeddings)
        pairs = torch.bmm(a[:, :, None], b[:, None]).view(len(a), -1, 1)
        return self.layer(torch.bmm(pairs, c[:, None]).flatten(1))


def stepper(fusion, sizes, outputs, rows):
    encoders = nn.ModuleList(nn.Sequential(nn.Linear(64, size), nn.Tanh()) for size in sizes)
    head, inputs, labels = nn.Linear(outputs, 1), torch.randn(rows, 64), torch.rand(rows, 1).round()
    optimiser = torch.optim.Adam(
        nn.ModuleList([encoders, fusion, head]).parameters(), 1e-5, fused=True
    )

    def step():
        began = time.perf_counter()
        logits = head(fusion(*(each(inputs) for each in encoders)).relu())
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
        optimiser.step()
        return time.perf_counter() - began

    return step


def main():
    for name, (sizes, outputs, rows) in SHAPES.items():
        fusions = {
            "kanhe": TensorFusion(sizes, outputs),
            "usual": Explicit(sizes, outputs, 0.15),
            "usual_without_dropout": Explicit(sizes, outputs, 0),
        }
        steps = [stepper(each, sizes, outputs, rows) for each in fusions.values()]
        times = zip(
            *([step() for step in steps] for _ in range(15 if rows > 48 else 300)), strict=True
        )
        median = dict(zip(fusions, map(statistics.median, times), strict=True))
        milliseconds = {key: round(1000 * each, 2) for key, each in median.items()}
        speedup = {key: round(each / median["kanhe"], 2) for key, each in median.items()}
        print(json.dumps({name: {"ms": milliseconds, "speedup": speedup}}))


if __name__ == "__main__":
    main()
