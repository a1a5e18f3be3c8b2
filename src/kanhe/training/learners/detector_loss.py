"""What the edit detector is asked to get right."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kanhe.features.practice.samples import UNCLEAR, UNTOUCHED, PracticeSample
from kanhe.model.detector import Logits

_VISIBLE_SHARE = 0.5  # Of known forgeries. The rest are borrowed, printed again, or mislabelled.


def sample_loss(logits: Logits, sample: PracticeSample) -> Tensor:
    marks, owners = sample.marks, sample.detector_input.owners
    copied = np.isin(marks, [number for number, way in enumerate(sample.ways) if way == "copy"])
    return (
        _loss(logits.edited, marks, owners)
        + _loss(logits.copied, np.where(copied | (marks < 0), marks, UNCLEAR), owners)
        + _loss(logits.by_appearance, np.where(copied, UNCLEAR, marks), owners) / 2
    )


def known_forgery_loss(pages: Sequence[Logits]) -> Tensor:
    """Nobody marked where it was edited. A suspicion is confirmed, but none is forced."""
    peak = torch.cat([each.edited for each in pages]).max()
    return -torch.log(1 - _VISIBLE_SHARE * torch.sigmoid(-peak))


def _loss(logits: Tensor, marks: np.ndarray, owners: np.ndarray) -> Tensor:
    """A document is judged by its worst column. So each edit needs one column that stands out, and
    each untouched line none. The loss on every column teaches faster, and places the boxes."""
    edits = marks == np.unique(marks[marks >= 0])[:, None]
    lines = (marks == UNTOUCHED) & (owners == np.unique(owners[marks == UNTOUCHED])[:, None])
    edited, untouched = (torch.from_numpy(each).to(logits.device) for each in (edits, lines))
    missed = (edited * softplus(-logits)).sum(1) * (12 / edited.sum(1)).sqrt()
    by_column = 1.5 * missed.sum() + (untouched * softplus(logits)).sum()
    by_peak = (
        softplus(-_peaks(logits, edited)).sum() + 2 * softplus(_peaks(logits, untouched)).sum()
    )
    return by_column / 50 + by_peak / 16


def _peaks(logits: Tensor, groups: Tensor) -> Tensor:
    return (2 * logits).masked_fill(~groups, -1e4).logsumexp(1) / 2
