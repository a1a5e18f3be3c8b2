"""The plan for training kanhe's own model."""

from pathlib import Path

import msgspec

from kanhe._base.errors import UsageError
from kanhe.federation.privacy.accounting import with_privacy
from kanhe.protocol.job import Optimiser, Plan, Stop
from kanhe.training.examples import Examples
from kanhe.training.recipe import DEFAULT_OPTIMISER, DEFAULT_STOP
from kanhe.training.risk_learner import RiskLearner, Settings


def make_plan(
    *,
    rounds: int | None = None,
    seed: int = 0,
    start: Path | str | None = None,
    optimiser: Optimiser = DEFAULT_OPTIMISER,
    stop: Stop = DEFAULT_STOP,
    epsilon: float | None = None,
    delta: float = 1e-5,
    synthetic: bool = False,
) -> Plan:
    """The plan for kanhe's model, from random weights or from the model file `start`.

    `epsilon` asks for differential privacy. A party can then send no plain word on whether its data
    is synthetic, so the plan must say it.
    """
    stop = stop if rounds is None else msgspec.structs.replace(stop, max_rounds=rounds)
    if seed < 0:
        raise UsageError("the seed cannot be negative")
    model = RiskLearner(Examples(), Settings(seed, synthetic=int(synthetic)), start).model
    try:
        plan = msgspec.convert(msgspec.to_builtins(Plan(model, optimiser, stop)), Plan)
    except msgspec.ValidationError as error:
        raise UsageError(f"the training options are not valid: {error}") from None
    return plan if epsilon is None else with_privacy(plan, epsilon, delta)
