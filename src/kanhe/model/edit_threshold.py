"""One platform's own edit threshold, from the exact scores of its submissions."""

import math

import numpy as np

_FITTED_SHARES = (0.3, 0.85)  # Forgeries score high, so a few percent hardly move these quantiles.


def fewest_submissions(rate: float) -> int:
    return max(20, math.ceil(round(0.75 / rate, 6)))


def edit_threshold(logits: np.ndarray, rate: float, most_forged: float) -> float:
    """The edit logit that the share `rate` of genuine submissions exceeds.

    `logits` has each submission's highest. Up to the share `most_forged` of them may be forgeries,
    which would fill the observed tail. So the tail is also predicted from the middle of the scores,
    by a Gumbel distribution, as each is a maximum. The prediction is used if it is lower, but never
    so low that more than `rate + most_forged` of these submissions exceed it.
    """
    ordered, count = np.sort(logits), len(logits)
    shares = np.arange(1, count + 1) / (count + 1)
    middle = (shares >= _FITTED_SHARES[0]) & (shares <= _FITTED_SHARES[1])
    scale, centre = np.polyfit(_gumbel(shares[middle]), ordered[middle], 1)
    margin = 1.04 + 6 / count  # In simulations, this makes up for the error of the fit.
    predicted = centre + scale * _gumbel(np.array(1 - rate)) * margin
    # A new score exceeds the one at place k, from 1, with the probability 1 - shares[k - 1].
    highest = np.append(ordered, np.inf)[shares.searchsorted(1 - rate)]
    lowest = ordered[min(count - 1, int(shares.searchsorted(1 - rate - most_forged)))]
    return math.floor(100 * float(np.clip(predicted, lowest, highest)) + 1) / 100


def _gumbel(shares: np.ndarray) -> np.ndarray:
    """The quantiles of the standard Gumbel distribution."""
    return np.asarray(-np.log(-np.log(shares)))
