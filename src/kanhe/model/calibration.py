"""Platt scaling from histograms, which parties can add up without sharing a single score."""

from collections.abc import Sequence

import msgspec
import numpy as np

BINS, _REACH = 48, 12.0
_EDGES = np.linspace(-_REACH, _REACH, BINS + 1)


class Calibration(msgspec.Struct, frozen=True):
    slope: float = 1.0
    intercept: float = 0.0
    genuine: int = 0
    forged: int = 0
    """With `genuine`, how many held-out submissions it was fitted on."""

    def risk(self, logits: np.ndarray) -> np.ndarray:
        return _sigmoid(self.slope * np.clip(logits, -_REACH, _REACH) + self.intercept)


def histograms(logits: np.ndarray, forged: np.ndarray) -> list[float]:
    """Counts of the genuine by bin, then of the forged."""
    bounded = np.clip(logits, -_REACH, _REACH)
    counts = [np.histogram(bounded[forged == label], _EDGES)[0] for label in (False, True)]
    return [float(count) for count in np.concatenate(counts)]


def fit(counts: Sequence[float]) -> Calibration:
    genuine, forged = np.reshape(counts, (2, BINS))
    sizes = round(genuine.sum()), round(forged.sum())
    if not all(sizes):
        return Calibration(1.0, 0.0, *sizes)
    # Platt's soft targets keep the fit finite when the classes do not overlap.
    positive = forged * (sizes[1] + 1) / (sizes[1] + 2) + genuine / (sizes[0] + 2)
    design = np.column_stack([(_EDGES[:-1] + _EDGES[1:]) / 2, np.ones(BINS)])
    prior, pull = np.array([1.0, 0.0]), np.diag([1.0, 0.01])
    fitted = np.zeros(2)
    for _ in range(50):  # Newton's method. From zero, it does not overshoot a logistic loss.
        risk = _sigmoid(design @ fitted)
        gradient = design.T @ ((genuine + forged) * risk - positive) + pull @ (fitted - prior)
        curvature = design.T * ((genuine + forged) * risk * (1 - risk)) @ design + pull
        fitted -= np.linalg.solve(curvature, gradient)
    # Rounded, as processors differ in the last bits, and every party must write the same file.
    return Calibration(round(max(float(fitted[0]), 0.05), 3), round(float(fitted[1]), 3), *sizes)


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
