"""The edit detector: for each column of a document's ribbon, the odds that it was edited."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import silu

from kanhe.features.visual.copy_move import TWIN_FEATURES
from kanhe.features.visual.detector_input import CONTEXT_FEATURES, Traces
from kanhe.features.visual.glyph_consistency import SIBLING_FEATURES
from kanhe.features.visual.segments import Role
from kanhe.features.visual.texture import TEXTURE_FEATURES
from kanhe.model.appearance import WIDTH, Appearance
from kanhe.model.context_pooling import Surroundings

_STATE, _TWIN_STATE, _TEXTURE_STATE, _KEY = 96, 32, 64, 24
_MEASURES = TEXTURE_FEATURES + SIBLING_FEATURES
_UNSUSPECTED = -3.0
# Stamps, captions and watermarks are odd in more ways than a party's own documents can show.
_MINOR_ROLES, _AWAY_FROM_FIELDS = [Role.SEAL, Role.WORDS, Role.UNREAD], 2.0


class Logits(NamedTuple):
    edited: Tensor
    copied: Tensor
    """From the twins alone. It and `by_sight` have losses of their own, and so learn sooner."""
    by_sight: Tensor
    """From the column's appearance alone."""


class EditDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.appearance = Appearance()
        self.keys = nn.Linear(WIDTH + CONTEXT_FEATURES, _KEY)
        self.twins = _perceptron(TWIN_FEATURES + CONTEXT_FEATURES, 96, _TWIN_STATE)
        self.twins_along = nn.Conv1d(_TWIN_STATE, _TWIN_STATE, 7, padding=3)
        self.texture = _perceptron(4 * _MEASURES + CONTEXT_FEATURES, 128, _TEXTURE_STATE)
        self.compare = nn.Linear(8 * WIDTH + _TWIN_STATE + _TEXTURE_STATE, _STATE)
        self.along = nn.ModuleList(
            nn.Conv1d(_STATE, _STATE, 3, padding=reach, dilation=reach) for reach in (1, 2)
        )
        self.line, self.sight = nn.Linear(_STATE, _STATE), nn.Linear(2 * WIDTH, WIDTH)
        self.verdict, self.copy_verdict, self.sight_verdict = self.verdicts = [
            nn.Linear(each, 1) for each in (_STATE, _TWIN_STATE, WIDTH)
        ]

    def forward(self, traces: Traces, chance: Generator | None = None) -> Logits:
        """Training gives `chance`, for dropout."""
        pixels, columns, owners = (
            torch.tensor(each, device=self.verdict.weight.device)
            for each in (traces.pixels, traces.columns, traces.owners)
        )
        context, texture, twins = torch.split(
            columns, [CONTEXT_FEATURES, _MEASURES, TWIN_FEATURES], 1
        )
        ink = texture[:, 0] + 0.05
        shape, style = self.appearance(pixels, chance)
        surroundings = Surroundings(owners, ink)

        twins = self.twins(torch.cat([twins, context], 1)) * twins[:, :1]
        twins = silu(twins + self.twins_along(twins.T).T)
        near, wide, _, _, rest = surroundings.around(texture)
        texture = self.texture(torch.cat([context, texture, near, wide, texture - rest], 1))

        # Print that is odd for one document is usual for another. So a column is set against its
        # own line, and against the parts of other lines that hold the same sort of thing.
        near, wide, left, right, rest = surroundings.around(style)
        keys = self.keys(torch.cat([surroundings.around(shape)[1], 2 * context], 1))
        affinity = keys @ keys[::3].T / _KEY + ink[::3].log()
        elsewhere = (
            affinity.masked_fill(owners[:, None] == owners[::3], -1e4).softmax(1) @ near[::3]
        )
        in_line, in_page = near - rest, wide - elsewhere
        odd = [in_line, in_page, surroundings.line(style - elsewhere), left - right]
        parts = [shape, near, in_line, in_page, *(each.abs() for each in odd), twins, texture]
        state = silu(self.compare(torch.cat(parts, 1)))
        for convolution in self.along:
            state = state + silu(convolution(state.T).T)
        state = silu(state + self.line(surroundings.line(state)))

        states = (state, twins, silu(self.sight(torch.cat([shape, style], 1))))
        edited, copied, by_sight = (
            verdict(each)[:, 0] + _UNSUSPECTED
            for verdict, each in zip(self.verdicts, states, strict=True)
        )
        return Logits(torch.logaddexp(edited, copied - 1), copied, by_sight)

    def logits(self, traces: Traces | None) -> np.ndarray:
        """How suspect each column is. It takes about a character's width to be sure."""
        if traces is None:
            return np.empty(0, np.float32)
        with torch.no_grad():
            logits = self(traces).edited.cpu().numpy()
        logits -= _AWAY_FROM_FIELDS * traces.columns[:, _MINOR_ROLES].sum(1)
        return np.convolve(np.pad(logits, 1, "edge"), np.full(3, 1 / 3, np.float32), "valid")


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))
