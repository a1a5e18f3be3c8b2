"""Spending a review budget: the threshold at which a stated share of submissions goes to review."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kanhe._base.errors import SettingError
from kanhe._base.validation import check_fields
from kanhe.model.calibration import ASSUMED_BASE_RATE, FEWEST_FORGED, Predictions, Truth
from kanhe.training.data.fusion_batches import FusionExample


@dataclass(frozen=True)
class Budget:
    """How common forgeries are on one platform, and how much it can review.

    Args:
        base_rate: The share of submissions that are forged, above 0 and below 1.
        review_budget: The share of submissions that can be reviewed, above 0 and below 1.

    Example:
        budget = kanhe.Budget(base_rate=0.002, review_budget=0.03)
    """

    base_rate: float = ASSUMED_BASE_RATE
    """The share of a platform's submissions that are forged."""
    review_budget: float = 0.05
    """The share that it can review."""

    def __post_init__(self) -> None:
        check_fields(self)
        for name, share in (("base rate", self.base_rate), ("review budget", self.review_budget)):
            if not 0 < share < 1:
                raise SettingError(f"the {name} is a share between 0 and 1, such as 0.02 for 2%")


class ReviewOutcome(NamedTuple):
    threshold: float
    """A logit. Whatever is above it goes to review."""
    reviewed: np.ndarray
    """For each prediction, whether it goes to review."""
    by_findings: float
    """The share of submissions that goes to review whatever the threshold."""


def forgeries(predictions: Predictions) -> np.ndarray:
    """Which predictions count as forgeries: known ones, and practice edits if those are too few."""
    known: np.ndarray = predictions.truth == Truth.FORGED
    return known if known.sum() >= FEWEST_FORGED else predictions.truth != Truth.GENUINE


def flagged(
    predictions: Predictions, fusion_examples: Sequence[FusionExample], edit_threshold: float | None
) -> np.ndarray:
    """Which examples have a `high` finding, from the checks or from the edit detector."""
    by_checks = np.array([each.example.flagged for each in fusion_examples], bool)
    limit = np.inf if edit_threshold is None else edit_threshold
    return np.asarray(by_checks | (predictions.edit_logits > limit))


def spend(predictions: Predictions, has_finding: np.ndarray, budget: Budget) -> ReviewOutcome:
    """Find the threshold that uses up the budget: findings first, then the highest risks."""
    # Each example's share of real traffic, with the classes reweighted to the base rate.
    shares = np.zeros(len(predictions.truth))
    classes = (predictions.truth == Truth.GENUINE, forgeries(predictions))
    for members, rate in zip(classes, (1 - budget.base_rate, budget.base_rate), strict=True):
        shares += (
            rate * members * predictions.weights / max(predictions.weights[members].sum(), 1e-9)
        )
    by_findings = float(shares[has_finding].sum())
    order = np.argsort(-predictions.logits)
    spent = by_findings + np.cumsum((shares * ~has_finding)[order])
    first_left = min(spent.searchsorted(budget.review_budget, "right"), len(order) - 1)
    threshold = float(predictions.logits[order[first_left]])
    return ReviewOutcome(threshold, has_finding | (predictions.logits > threshold), by_findings)
