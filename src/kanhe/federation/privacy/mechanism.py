"""Clipping and noise. Under differential privacy, a party releases only what this returns."""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from kanhe.federation.keystream import Keystream
from kanhe.protocol.job import Privacy
from kanhe.protocol.receipts import Tally
from kanhe.protocol.vectors import Vector


@runtime_checkable
class PrivateLearner(Protocol):
    """What a `Learner` must add. No merchant's part may depend on another merchant's data."""

    @property
    def merchant_count(self) -> int: ...

    def merchant_gradient(self, weights: Vector, merchant: int, step: int) -> Vector: ...

    def merchant_statistics(self, weights: Vector) -> Iterable[Sequence[float]]: ...


class Mechanism:
    def __init__(self, privacy: Privacy, learner: PrivateLearner, quorum: int) -> None:
        self._privacy, self._learner = privacy, learner
        # Each party adds a share of the noise. A party could subtract its own, so the variances of
        # the other `quorum - 1` shares must add up to the full amount.
        self._share = 1 / math.sqrt(max(1, quorum - 1))

    def gradient(
        self, weights: Vector, step: int, seed: bytes, part: slice
    ) -> tuple[Vector, Tally]:
        """The noisy sum of a Poisson sample of merchants' gradients, over the public denominator.

        Only the slice `part` is released. The rest of the vector is zero.
        """
        privacy, learner = self._privacy, self._learner
        chosen = (
            Keystream(seed, "sampling").uniform(learner.merchant_count) <= privacy.sampling_rate
        )
        gradients = (
            learner.merchant_gradient(weights, int(each), step) for each in np.flatnonzero(chosen)
        )
        released = np.zeros_like(weights)
        parts, size = (each[part] for each in gradients), len(released[part])
        total = self._noisy_sum(parts, size, privacy.clip_norm, privacy.noise, seed)
        released[part] = total / privacy.denominator
        return released, Tally(1.0, 0.0, 0.0, 0.0, ())

    def statistics(self, weights: Vector, count: int, seed: bytes) -> Tally:
        parts = self._learner.merchant_statistics(weights)
        total = self._noisy_sum(parts, count, 1.0, self._privacy.statistics_noise, seed)
        return Tally(0.0, 0.0, 0.0, 0.0, tuple(total.tolist()))

    def _noisy_sum(
        self,
        parts: Iterable[Vector | Sequence[float]],
        size: int,
        bound: float,
        noise: float,
        seed: bytes,
    ) -> np.ndarray:
        """Clip each merchant's part to L2 norm `bound`, add them up, and add Gaussian noise.

        Clipping limits how far one merchant can move the sum. The noise is scaled to that limit.
        """
        total: np.ndarray = self._share * noise * bound * Keystream(seed, "noise").normal(size)
        for part in parts:
            exact = np.asarray(part, np.float64)
            # A part that is not finite adds nothing: raising would reveal that merchant.
            if math.isfinite(length := math.sqrt(np.square(exact).sum())):
                total += exact * (bound / max(length, bound))
        return total
