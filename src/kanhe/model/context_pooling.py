"""Averages over what surrounds each column in its line, weighted by ink."""

import torch
from torch import Tensor
from torch.nn import functional

_REACH = 12


class ContextPooling:
    def __init__(self, owners: Tensor, ink: Tensor, is_value: Tensor) -> None:
        self._value_ink = (ink * is_value)[:, None]
        self._ink, offsets = ink[:, None], torch.arange(-_REACH, _REACH + 1, device=ink.device)
        self._lines = functional.one_hot(owners.long()).float()
        # Four kernels over nearby columns: a narrow and a wide Gaussian, and an exponential decay
        # to each side. Columns of other lines get no weight.
        nearby = functional.pad(owners, (_REACH, _REACH), value=-1).unfold(0, len(offsets), 1)
        near, wide = (torch.exp(-(offsets**2) / each) for each in (4, 50))
        fading = torch.exp(-offsets.abs() / 4)
        shapes = torch.stack([near, wide, fading * (offsets < 0), fading * (offsets >= 0)])
        self._weights = shapes * ((nearby == owners[:, None]) * _windows(self._ink)[:, 0])[:, None]
        self._totals = self._weights.sum(2, keepdim=True) + 1e-6

    def around(self, values: Tensor) -> list[Tensor]:
        """Five averages of `values` for each column.

        They cover about a character, about a word, the left side, the right side (with the column
        itself), and the rest of the line without the word.
        """
        sums = self._weights @ _windows(values).transpose(1, 2)
        line, total = (
            self._lines @ (self._lines.T @ each) for each in (values * self._ink, self._ink)
        )
        # With the factor 1.02, a line no longer than a word gives about its mean, and not 0 / 0.
        rest = (1.02 * line - sums[:, 1]) / (1.02 * total - self._totals[:, 1] + 1e-5)
        return [*(sums / self._totals).unbind(1), rest]

    def line(self, values: Tensor) -> Tensor:
        """For each column, the average of `values` over its whole line."""
        return self._lines @ (self._lines.T @ (values * self._ink) / (self._lines.T @ self._ink))

    def other_values(self, values: Tensor) -> Tensor:
        """For each column, the average of `values` over the fields' values on other lines."""
        sums, totals = (
            each.sum(0) - self._lines @ (self._lines.T @ each)
            for each in (values * self._value_ink, self._value_ink)
        )
        return sums / (totals + 1)

    def labels(self, values: Tensor) -> Tensor:
        """The average of `values` over the print that is no field's value, for each column."""
        weights = self._ink - self._value_ink
        return (weights.T @ values / (weights.sum() + 1)).expand_as(values)


def _windows(values: Tensor) -> Tensor:
    """Each column's neighbours, padded with zeros: columns x channels x (2 * `_REACH` + 1)."""
    return functional.pad(values, (0, 0, _REACH, _REACH)).unfold(0, 2 * _REACH + 1, 1)
