"""The privacy budget, by the privacy-loss-distribution accountant of Google's dp-accounting."""

import math
from typing import Any

import msgspec

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.extras import require
from kanhe.protocol.job import Plan, Privacy

_STATISTICS_SHARE = 0.25  # The share of epsilon that the closing counts would spend alone.


def with_privacy(
    plan: Plan,
    epsilon: float,
    delta: float = 1e-5,
    *,
    sampling_rate: float = 0.2,
    clip_norm: float = 1.0,
    denominator: float = 32.0,
) -> Plan:
    """Return a copy of `plan` with differential privacy for each merchant.

    It chooses the least gradient noise with which all the rounds and the closing counts together
    stay within the budget. The learner must also implement `PrivateLearner`.

    Args:
        plan: The plan to copy. The noise depends on its `stop.max_rounds`.
        epsilon: The privacy budget for the whole job, from 0.05 to 50. Smaller is more private.
        delta: The delta of (epsilon, delta) privacy, from 1e-12 to 0.01.
        sampling_rate: The probability that a given merchant is used in a given round.
        clip_norm: Each merchant's gradient is clipped to this L2 norm.
        denominator: The public number by which a party divides its noisy sum. The true number of
            sampled merchants is private, so it cannot be used.

    Example:
        private_plan = with_privacy(plan, epsilon=3.0)
    """
    require("privacy")
    import dp_accounting

    if not (0.05 <= epsilon <= 50 and 1e-12 <= delta <= 0.01 and 0 < sampling_rate <= 1):
        raise UsageError(
            "epsilon must be 0.05 to 50, delta 1e-12 to 0.01, and the sampling rate at most 1"
        )
    counts_noise = float(dp_accounting.get_sigma_gaussian(_STATISTICS_SHARE * epsilon, delta))

    def privacy(noise: float) -> Privacy:
        return Privacy(
            epsilon, delta, sampling_rate, clip_norm, noise, round(counts_noise, 3), denominator
        )

    noise = dp_accounting.calibrate_dp_mechanism(
        _accountant,
        lambda each: _event(privacy(each), plan.stop.max_rounds),
        epsilon,
        delta,
        dp_accounting.LowerEndpointAndGuess(0.3, 4),
        tol=1e-3,
    )
    # Round the noise up, past the search's tolerance, so that the budget is not exceeded.
    return msgspec.structs.replace(plan, privacy=privacy(math.ceil(1000 * noise + 1) / 1000))


def epsilon_spent(privacy: Privacy, rounds: int) -> float:
    """The epsilon, at the job's delta, of so many rounds and the closing counts together."""
    require("privacy")
    return float(_accountant().compose(_event(privacy, rounds)).get_epsilon(privacy.delta))


def check_budget(plan: Plan) -> None:
    """Raise if the noise is too small for the stated epsilon. Each party checks this itself."""
    if (privacy := plan.privacy) is None:
        return
    if min(privacy.noise, privacy.statistics_noise) < 0.3:
        raise KanheError("the job's noise is too small to give any privacy")
    if (spent := epsilon_spent(privacy, plan.stop.max_rounds)) > privacy.epsilon:
        raise KanheError(
            f"the job states epsilon {privacy.epsilon:g}, but its noise and its "
            f"{plan.stop.max_rounds} rounds spend {spent:.3g}"
        )


def _accountant() -> Any:
    from dp_accounting.pld import PLDAccountant

    return PLDAccountant(value_discretization_interval=1e-3)


def _event(privacy: Privacy, rounds: int) -> Any:
    """Describe to the accountant everything that a job releases.

    Each round is a Gaussian mechanism on a Poisson sample of the merchants. The closing counts are
    one more Gaussian mechanism, without sampling.
    """
    import dp_accounting as events

    step = events.PoissonSampledDpEvent(
        privacy.sampling_rate, events.GaussianDpEvent(privacy.noise)
    )
    closing = events.GaussianDpEvent(privacy.statistics_noise)
    return events.ComposedDpEvent([events.SelfComposedDpEvent(step, rounds), closing])
