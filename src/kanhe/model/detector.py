"""The edit detector: for each column of a line strip, the log odds that it was edited."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from kanhe.features.visual.copy_move import COPY_MOVE_FEATURES
from kanhe.features.visual.detector_input import CONTEXT_FEATURES, DetectorInput
from kanhe.features.visual.glyph_consistency import GLYPH_CONSISTENCY_FEATURES
from kanhe.features.visual.segments import Role
from kanhe.features.visual.texture import TEXTURE_FEATURES
from kanhe.model.appearance import WIDTH, Appearance
from kanhe.model.context_pooling import ContextPooling

_STATE, _COPY_MOVE_STATE, _TEXTURE_STATE, _KEY = 96, 32, 64, 24
_MEASURES = TEXTURE_FEATURES + GLYPH_CONSISTENCY_FEATURES
_PRIOR_LOGIT = -3.0  # Added to every logit, so that training starts from "probably not edited".
# Genuine stamps, captions and watermarks vary more than a party's own documents can show, so the
# logits of these roles are lowered.
_MINOR_ROLES, _MINOR_ROLE_PENALTY = [Role.SEAL, Role.WORDS, Role.UNREAD], 2.0
_VALUE_ROLES = [Role.KEY_FIELD, Role.FIELD, Role.FIGURES]


class Logits(NamedTuple):
    edited: Tensor
    copied: Tensor
    """From copy-move features alone. It and `by_appearance` have losses that speed up learning."""
    by_appearance: Tensor
    """From the column's appearance alone."""


class EditDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.appearance = Appearance()
        self.keys = nn.Linear(WIDTH + CONTEXT_FEATURES, _KEY)
        self.copy_move = _perceptron(COPY_MOVE_FEATURES + CONTEXT_FEATURES, 96, _COPY_MOVE_STATE)
        self.copy_move_along = nn.Conv1d(_COPY_MOVE_STATE, _COPY_MOVE_STATE, 7, padding=3)
        self.texture = _perceptron(4 * _MEASURES + CONTEXT_FEATURES, 128, _TEXTURE_STATE)
        self.compare = nn.Linear(10 * WIDTH + _COPY_MOVE_STATE + _TEXTURE_STATE, _STATE)
        self.along = nn.ModuleList(
            nn.Conv1d(_STATE, _STATE, 3, padding=reach, dilation=reach) for reach in (1, 2)
        )
        self.line, self.appearance_only = nn.Linear(_STATE, _STATE), nn.Linear(2 * WIDTH, WIDTH)
        self.page = _perceptron(4 * _STATE, 128, _STATE)
        self.page_along = nn.Conv1d(_STATE, _STATE, 5, padding=2)
        self.head, self.copy_head, self.appearance_head = self.heads = [
            nn.Linear(each, 1) for each in (_STATE, _COPY_MOVE_STATE, WIDTH)
        ]

    def forward(self, detector_input: DetectorInput) -> Logits:
        pixels, columns, owners = (
            torch.tensor(each, device=self.head.weight.device)
            for each in (detector_input.pixels, detector_input.columns, detector_input.owners)
        )
        context, texture, copy_move = torch.split(
            columns, [CONTEXT_FEATURES, _MEASURES, COPY_MOVE_FEATURES], 1
        )
        # Averages are weighted by ink, so that blank columns count little.
        ink = texture[:, 0] + 0.05
        shape, style = self.appearance(pixels)
        pooling = ContextPooling(owners, ink, context[:, _VALUE_ROLES].sum(1))

        # The first copy-move feature is 0 for a column with no match, which zeroes its state.
        copy_move = self.copy_move(torch.cat([copy_move, context], 1)) * copy_move[:, :1]
        copy_move = silu(copy_move + self.copy_move_along(copy_move.T).T)
        near, wide, _, _, rest = pooling.around(texture)
        texture = self.texture(torch.cat([context, texture, near, wide, texture - rest], 1))

        # Print that is unusual in one document is normal in another. So a column's style is
        # compared with its own line and, by attention, with the parts of other lines that have
        # similar shapes and context. Attention reads every third column, to save time.
        near, wide, left, right, rest = pooling.around(style)
        keys = self.keys(torch.cat([pooling.around(shape)[1], 2 * context], 1))
        affinity = keys @ keys[::3].T / _KEY + ink[::3].log()
        elsewhere = (
            affinity.masked_fill(owners[:, None] == owners[::3], -1e4).softmax(1) @ near[::3]
        )
        in_line, in_page = near - rest, wide - elsewhere
        odd = [in_line, in_page, pooling.line(style - elsewhere), left - right]
        parts = [shape, near, in_line, in_page, *(each.abs() for each in odd), copy_move, texture]
        # One printer made all the values, so they should look like each other.
        peers = pooling.other_values(style)
        parts += [(wide - peers).abs(), (pooling.line(style) - peers).abs()]
        state = silu(self.compare(torch.cat(parts, 1)))
        # An edit spans several columns, so mix in the neighbours and then the whole line.
        for convolution in self.along:
            state = state + silu(convolution(state.T).T)
        state = silu(state + self.line(pooling.line(state)))
        # What is suspect on a clean page is usual on a noisy one. And if every value was typed on
        # to a blank form, only the labels can show it.
        page = [state, pooling.line(state), pooling.other_values(state), pooling.labels(state)]
        state = state + self.page_along(self.page(torch.cat(page, 1)).T).T

        states = (state, copy_move, silu(self.appearance_only(torch.cat([shape, style], 1))))
        edited, copied, by_appearance = (
            head(each)[:, 0] + _PRIOR_LOGIT for head, each in zip(self.heads, states, strict=True)
        )
        # A soft maximum: a clear copy is enough, even if its print looks normal.
        return Logits(torch.logaddexp(edited, copied - 1), copied, by_appearance)

    def logits(self, detector_input: DetectorInput | None) -> np.ndarray:
        """Each column's logit at inference, averaged over three columns: about one character."""
        if detector_input is None:
            return np.empty(0, np.float32)
        with torch.no_grad():
            logits = self(detector_input).edited.cpu().numpy()
        logits -= _MINOR_ROLE_PENALTY * detector_input.columns[:, _MINOR_ROLES].sum(1)
        return np.convolve(np.pad(logits, 1, "edge"), np.full(3, 1 / 3, np.float32), "valid")


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))
