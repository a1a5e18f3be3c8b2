"""The privacy budget, by the privacy-loss-distribution accountant of Google's dp-accounting."""

import math
from typing import Any

import msgspec

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.extras import require
from kanhe.protocol.job import Plan, Privacy

_STATISTICS_SHARE = 0.25  # Of epsilon, if the closing counts were released alone.


def with_privacy(
    plan: Plan,
    epsilon: float,
    delta: float = 1e-5,
    *,
    sampling_rate: float = 0.2,
    clip_norm: float = 1.0,
    denominator: float = 32.0,
) -> Plan:
    """`plan` with the least noise under which all its rounds and counts stay within the budget."""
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
    return msgspec.structs.replace(plan, privacy=privacy(math.ceil(1000 * noise + 1) / 1000))


def epsilon_spent(privacy: Privacy, rounds: int) -> float:
    require("privacy")
    return float(_accountant().compose(_event(privacy, rounds)).get_epsilon(privacy.delta))


def check_budget(plan: Plan) -> None:
    """Each party works the budget out for itself, and does not take the organiser's word."""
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
    import dp_accounting as events

    step = events.PoissonSampledDpEvent(
        privacy.sampling_rate, events.GaussianDpEvent(privacy.noise)
    )
    closing = events.GaussianDpEvent(privacy.statistics_noise)
    return events.ComposedDpEvent([events.SelfComposedDpEvent(step, rounds), closing])
