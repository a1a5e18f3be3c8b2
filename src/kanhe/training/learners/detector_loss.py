"""The edit detector's loss functions."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kanhe.features.practice.samples import UNCLEAR, UNTOUCHED, PracticeSample
from kanhe.model.detector import EditDetector, Logits
from kanhe.training.data.detector_batches import DetectorExample

# The share of known forgeries with a visible edit. The rest are borrowed, reprinted or mislabelled.
_VISIBLE_SHARE = 0.5


def sample_loss(logits: Logits, sample: PracticeSample) -> Tensor:
    """The loss of all three heads on one page.

    `edited` learns from every edit, `copied` only from copies, and `by_appearance` only from the
    other edits, because a copy looks like the print around it.
    """
    marks, owners = sample.marks, sample.detector_input.owners
    copied = np.isin(marks, [number for number, way in enumerate(sample.ways) if way == "copy"])
    return (
        _loss(logits.edited, marks, owners)
        + _loss(logits.copied, np.where(copied | (marks < 0), marks, UNCLEAR), owners)
        + _loss(logits.by_appearance, np.where(copied, UNCLEAR, marks), owners) / 2
    )


def known_forgery_loss(pages: Sequence[Logits]) -> Tensor:
    """The loss on a labelled forgery, where nobody has marked the edit.

    It raises the highest logit. It is bounded, and its gradient vanishes if no column is suspect,
    so a forgery with no visible edit does little harm.
    """
    peak = torch.cat([each.edited for each in pages]).max()
    return -torch.log(1 - _VISIBLE_SHARE * torch.sigmoid(-peak))


def _loss(logits: Tensor, marks: np.ndarray, owners: np.ndarray) -> Tensor:
    """Logistic loss on every column, plus logistic loss on the peak of each edit and each line.

    A document's score is its highest column. So each edit needs one high column, and the untouched
    part of each line needs none. The loss on every column speeds up learning and places the boxes.
    `UNCLEAR` columns are ignored.
    """
    # Masks over the columns, with a row for each edit and a row for each line.
    edits = marks == np.unique(marks[marks >= 0])[:, None]
    lines = (marks == UNTOUCHED) & (owners == np.unique(owners[marks == UNTOUCHED])[:, None])
    edited, untouched = (torch.from_numpy(each).to(logits.device) for each in (edits, lines))
    # An edit's weight grows as the square root of its length, so that long edits do not dominate.
    missed = (edited * softplus(-logits)).sum(1) * (12 / edited.sum(1)).sqrt()
    by_column = 1.5 * missed.sum() + (untouched * softplus(logits)).sum()
    by_peak = (
        softplus(-_peaks(logits, edited)).sum() + 2 * softplus(_peaks(logits, untouched)).sum()
    )
    return by_column / 50 + by_peak / 16


def _peaks(logits: Tensor, groups: Tensor) -> Tensor:
    """A soft maximum of each group's logits, so that the gradient reaches more than one column."""
    return (2 * logits).masked_fill(~groups, -1e4).logsumexp(1) / 2


def example_loss(detector: EditDetector, example: DetectorExample, *, practice: bool) -> Tensor:
    rng = np.random.default_rng(example.seed)
    pages = example.samples(rng, practice=practice)
    if example.donor:
        return sample_loss(detector(pages[0].detector_input), pages[0])
    return known_forgery_loss([detector(each.detector_input) for each in pages])
