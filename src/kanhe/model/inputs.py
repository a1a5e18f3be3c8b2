"""Documents' features as one batch of tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kanhe.features.extraction import Examined


class Inputs(NamedTuple):
    tiles: Tensor
    regions: Tensor
    owners: Tensor
    """For each region, the place of its document in the batch."""
    page: Tensor
    text: Tensor
    structured: Tensor


def batch(documents: Sequence[Examined], structured: Sequence[np.ndarray] | np.ndarray) -> Inputs:
    counts = [len(each.visual.tiles) for each in documents]
    arrays = (
        np.concatenate([each.visual.tiles for each in documents]),
        np.concatenate([each.visual.regions for each in documents]),
        np.repeat(np.arange(len(documents)), counts),
        np.stack([each.visual.page for each in documents]),
        np.stack([each.text for each in documents]),
        np.array(structured),
    )
    return Inputs(*map(torch.from_numpy, arrays))


def group_maximum(values: Tensor, owners: Tensor, groups: int) -> Tensor:
    """The largest of the rows of `values` that each group owns."""
    index = owners.view(-1, *[1] * (values.ndim - 1)).expand_as(values)
    empty = values.new_zeros(groups, *values.shape[1:])
    return empty.scatter_reduce(0, index, values, "amax", include_self=False)
