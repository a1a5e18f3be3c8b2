"""The three modalities of some documents, as tensors."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Inputs(NamedTuple):
    visual: Tensor
    text: Tensor
    structured: Tensor


Features = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The same, for one document."""


def batch(documents: Iterable[Features], device: torch.device) -> Inputs:
    return Inputs(
        *(torch.from_numpy(np.stack(each)).to(device) for each in zip(*documents, strict=True))
    )


def group_maximum(values: Tensor, sizes: Iterable[int]) -> Tensor:
    """The maximum of each consecutive group of `values`. `sizes` gives the groups' lengths."""
    counts = torch.tensor(list(sizes), device=values.device)
    empty = values.new_zeros(len(counts))
    return empty.scatter_reduce(
        0, torch.repeat_interleave(counts), values, "amax", include_self=False
    )
