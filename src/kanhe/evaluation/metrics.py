"""How well scores rank forgeries above genuine submissions, with bootstrap intervals."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

_RESAMPLES = 400
MEASURES = ("roc_auc", "pr_auc", "recall_at_1pct_fpr", "recall_at_5pct_fpr")

Interval = tuple[float, float]


class Ranking(msgspec.Struct, frozen=True):
    roc_auc: float
    pr_auc: float
    recall_at_1pct_fpr: float
    recall_at_5pct_fpr: float
    intervals: dict[str, Interval]
    """95%, from resampling merchants."""


class Resamples:
    """Bootstrap resamples, as a weight for each submission. The first is the data itself: all 1.

    One merchant's submissions are alike, so whole merchants are sampled. Every iteration gives the
    same resamples, so two scores can be compared in pairs. A resample with only one class is
    skipped.
    """

    def __init__(self, merchants: Sequence[str] | np.ndarray, forged: np.ndarray) -> None:
        self._merchants, self._forged = np.unique(merchants, return_inverse=True)[1], forged

    def __iter__(self) -> Iterator[np.ndarray]:
        yield np.ones(len(self._forged))
        generator, count = np.random.default_rng(0), self._merchants.max() + 1
        for _ in range(_RESAMPLES):
            drawn = np.bincount(generator.integers(count, size=count), minlength=count)
            weights = drawn[self._merchants]
            if 0 < weights @ self._forged < weights.sum():
                yield weights


def measures(forged: np.ndarray, scores: np.ndarray, resamples: Resamples) -> np.ndarray:
    """A row of `MEASURES` for each resample. The scores are sorted once for all of them."""
    ranks, rows = _ranks(scores), []
    for weights in resamples:
        false, true = _counts(forged, ranks, weights)
        # ROC AUC is the area by the trapezoid rule. PR AUC is average precision: the precision at
        # each threshold, weighted by the recall that it adds.
        precision = true[1:] / np.maximum(true + false, 1e-9)[1:]
        false, true = false / false[-1], true / true[-1]
        recalls = [true[false <= most].max() for most in (0.01, 0.05)]
        rows.append([np.trapezoid(true, false), np.diff(true) @ precision, *recalls])
    return np.array(rows)


def ranking_of(measured: np.ndarray) -> Ranking:
    """From the rows of `measures`: the first gives the values, and the others their intervals."""
    roc_auc, pr_auc, at_one, at_five = measured[0].round(4).tolist()
    intervals = dict(zip(MEASURES, map(interval_of, measured[1:].T), strict=True))
    return Ranking(roc_auc, pr_auc, at_one, at_five, intervals)


def interval_of(samples: np.ndarray) -> Interval:
    low, high = np.percentile(samples, (2.5, 97.5)).round(4).tolist()
    return low, high


def roc_points(forged: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false positive rate and the true positive rate at each threshold."""
    false, true = _counts(forged, _ranks(scores), np.ones(len(scores)))
    return false / false[-1], true / true[-1]


def _ranks(scores: np.ndarray) -> np.ndarray:
    """From 1 for the highest. Equal scores share a rank."""
    return np.asarray(1 + np.unique(-scores, return_inverse=True)[1])


def _counts(forged: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The weighted counts of false and of true positives as the threshold falls, starting at 0."""
    return [np.bincount(ranks, weights * members).cumsum() for members in (~forged, forged)]
