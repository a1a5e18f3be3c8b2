"""Fitting risks and thresholds to histograms of logits, which parties can add together."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

_BINS, _REACH = 64, 16.0
COUNTS = 4 * _BINS
_EDGES = np.linspace(-_REACH, _REACH, _BINS + 1)
_CENTRES = (_EDGES[:-1] + _EDGES[1:]) / 2

ASSUMED_BASE_RATE = 0.02
FEWEST_FORGED = 5
"""With fewer known forgeries than this, practice edits are used as well."""
_FEWEST_GENUINE = 6
FALSE_EDIT_RATE = 0.015
"""The share of genuine submissions that may get an edit finding."""
FEWEST_IN_TAIL = 5
"""A quantile is only rough until this many submissions are expected above it."""


class Truth(enum.IntEnum):
    GENUINE = 0
    FORGED = 1
    PRACTICE = 2


class Predictions(NamedTuple):
    """A model's scores for held-out submissions."""

    truth: np.ndarray
    logits: np.ndarray
    edit_logits: np.ndarray
    """The edit detector's highest logit, before the fusion."""
    weights: np.ndarray
    """How many submissions each stands for."""


class Calibration(msgspec.Struct, frozen=True):
    slope: float = 1.0
    intercept: float = 0.0
    genuine: int = 0
    forged: int = 0
    practice: int = 0
    """With `genuine` and `forged`, how many held-out submissions it was fitted on."""
    base_rate: float | None = None
    """The share of forgeries that the risk assumes. None if it could not be fitted."""
    edit_threshold: float | None = None
    """The edit detector's logit above which it raises a finding."""
    review_budget: float | None = None
    review_threshold: float | None = None
    """The risk threshold at which one platform reviews the share `review_budget`."""
    inherited: bool = False
    """Whether the risk is calibrated as the starting model's, as too little was held out."""
    unlabelled: int = 0
    """How many unlabelled submissions set the two thresholds, if such did."""

    def with_base_rate(self, base_rate: float) -> "Calibration":
        shift = _log_odds(base_rate) - _log_odds(self.base_rate or ASSUMED_BASE_RATE)
        return replace(self, intercept=round(self.intercept + shift, 3), base_rate=base_rate)

    def risk(self, logits: np.ndarray) -> np.ndarray:
        return _sigmoid(self.slope * np.clip(logits, -_REACH, _REACH) + self.intercept)


def histograms(predictions: Predictions) -> list[float]:
    """A histogram of logits for each `Truth`, then one of the genuine submissions' edit logits."""
    parts = [(predictions.logits, each) for each in Truth] + [
        (predictions.edit_logits, Truth.GENUINE)
    ]
    counts = [
        np.histogram(np.clip(values, -_REACH, _REACH), _EDGES, weights=weights)[0]
        for values, truth in parts
        for weights in [predictions.weights * (predictions.truth == truth)]
    ]
    return [float(count) for count in np.concatenate(counts)]


def fit(counts: Sequence[float], base_rate: float | None = None) -> Calibration:
    """Fit Platt scaling and the edit threshold to `counts`, a sum of `histograms`.

    Without a `base_rate`, the labels' share of forgeries is used, or `ASSUMED_BASE_RATE` if there
    are too few.
    """
    genuine, forged, practice, edits = np.reshape(counts, (4, _BINS))
    if enough := forged.sum() >= FEWEST_FORGED:
        practice = np.zeros(_BINS)
    sizes = round(genuine.sum()), round(forged.sum()), round(practice.sum())
    threshold, positive = _edit_threshold(edits), forged + practice
    if not (sizes[0] and sum(sizes[1:])):
        return Calibration(1.0, 0.0, *sizes, edit_threshold=threshold)
    share = positive.sum() / (positive.sum() + genuine.sum())
    base_rate = base_rate or (round(float(share), 6) if enough else ASSUMED_BASE_RATE)
    slope, intercept = _platt(genuine, positive)
    # By Bayes' rule, changing the share of forgeries only shifts the log odds.
    intercept += _log_odds(base_rate) - _log_odds(share)
    # Rounded, as processors differ in the last bits, and every party must write the same file.
    return Calibration(round(slope, 3), round(intercept, 3), *sizes, base_rate, threshold)


def fit_after_training(
    counts: Sequence[float], kept: Calibration | None, *, noisy: bool = False
) -> Calibration:
    """As `fit`, but safe when few submissions were held out.

    `kept` is the starting model's calibration, if its detector has not changed. A detector that has
    changed scores on another scale, so it has no edit threshold unless one can be fitted. `noisy`
    counts have lost their tail, which is what an edit threshold rests on.
    """
    fitted, edits = fit(counts), np.reshape(counts, (4, _BINS))[-1]
    too_few = fitted.base_rate is None or fitted.genuine < _FEWEST_GENUINE
    if kept and kept.base_rate and too_few:
        fitted = replace(kept, edit_threshold=fitted.edit_threshold, inherited=True)
    elif fitted.base_rate is None:  # Half of each batch is forged, and far less of real traffic.
        fitted = replace(fitted, intercept=round(_log_odds(ASSUMED_BASE_RATE), 3))
    if not kept or (threshold := kept.edit_threshold) is None:
        return fitted
    expected, above = FALSE_EDIT_RATE * edits.sum(), edits[_EDGES[:-1] >= threshold].sum()
    if fitted.edit_threshold is not None and above > expected + 3 * math.sqrt(expected) + 1:
        # Far too many of these genuine submissions would get a finding.
        return replace(fitted, edit_threshold=max(fitted.edit_threshold, threshold))
    if noisy or expected < FEWEST_IN_TAIL:
        return replace(fitted, edit_threshold=threshold)
    return fitted


def _platt(genuine: np.ndarray, forged: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of a logistic regression on the two histograms.

    A weak prior pulls them towards 1 and 0. The slope stays positive, so the ranking is kept.
    """
    # Platt's soft targets keep the fit finite when the classes do not overlap.
    positive = forged * (forged.sum() + 1) / (forged.sum() + 2) + genuine / (genuine.sum() + 2)
    design = np.column_stack([_CENTRES, np.ones(_BINS)])
    prior, pull = np.array([1.0, 0.0]), np.diag([1.0, 0.01])
    fitted = np.zeros(2)
    for _ in range(50):  # Newton's method. From zero, it does not overshoot a logistic loss.
        risk = _sigmoid(design @ fitted)
        gradient = design.T @ ((genuine + forged) * risk - positive) + pull @ (fitted - prior)
        curvature = design.T * ((genuine + forged) * risk * (1 - risk)) @ design + pull
        fitted -= np.linalg.solve(curvature, gradient)
    return max(float(fitted[0]), 0.05), float(fitted[1])


def _edit_threshold(genuine: np.ndarray) -> float | None:
    """The edit logit that only `FALSE_EDIT_RATE` of genuine submissions exceed.

    A few dozen submissions cannot show so high a quantile. But each logit is the maximum of many
    columns, so a Gumbel distribution models the tail, with a margin for small samples. Once five
    submissions are expected in the tail, the observed quantile is used alone.
    """
    if (count := genuine.sum()) < _FEWEST_GENUINE:
        return None
    mean = np.average(_CENTRES, weights=genuine)
    deviation = max(1.0, math.sqrt(np.average((_CENTRES - mean) ** 2, weights=genuine)))
    # The Gumbel quantile, in standard deviations above the mean.
    reach = (-math.log(-math.log1p(-FALSE_EDIT_RATE)) - np.euler_gamma) * math.sqrt(6) / math.pi
    modelled = mean + reach * deviation * (1 + 3 / count)
    seen = _EDGES[1:][np.cumsum(genuine).searchsorted((1 - FALSE_EDIT_RATE) * count)]
    return round(
        float(seen if count * FALSE_EDIT_RATE >= FEWEST_IN_TAIL else max(seen, modelled)), 2
    )


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
