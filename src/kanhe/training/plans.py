"""The plan for training kanhe's own model."""

from typing import TypedDict, Unpack

import msgspec
from msgspec.structs import replace

from kanhe._base.errors import UsageError
from kanhe.federation.privacy.accounting import with_privacy
from kanhe.model.base import base_model
from kanhe.protocol.job import Optimiser, Plan, Stage, Stop
from kanhe.training.config import defaults
from kanhe.training.config.settings import Fusion, Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.learners.initialisation import Source, initial_model, starting_model
from kanhe.training.learners.risk_learner import RiskLearner


class PlanOptions(TypedDict, total=False):
    rounds: int | None
    """The total number of rounds."""
    detector_rounds: int | None
    """How many of them train the edit detector."""
    seed: int
    start: Source
    """A model file to start from, in place of the base model."""
    practice: bool
    fusion: Fusion | None
    optimiser: Optimiser
    stop: Stop


def make_plan(
    *,
    epsilon: float | None = None,
    delta: float = 1e-5,
    synthetic: bool = False,
    files: int | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """The training plan for kanhe's model, to pass to `kanhe.federation.new_job`.

    Args:
        epsilon: The differential privacy budget for each merchant. None turns privacy off.
        delta: The delta of differential privacy. It is used only with `epsilon`.
        synthetic: Whether the data is synthetic, which needs fewer rounds. With differential
            privacy, parties cannot report this themselves, so the plan must state it.
        files: The number of training files, if known. Few files give a shorter plan.
        **options: Any of the following.
            rounds: The total number of rounds. The default is the detector's, and 300 more.
            detector_rounds: How many of the first rounds train the edit detector.
            seed: The seed of the batches, and of a new fusion's weights. The default is 0.
            start: A model file to start from. The default is the base model.
            practice: Whether to train on practice edits. The default is True.
            fusion: "tensor", "low_rank" or "concatenation". The default is the starting model's.
            optimiser: An `Optimiser`. The detector's stage has its own learning rate and decay.
            stop: A `Stop`, for early stopping. `rounds` replaces its `max_rounds`.

    Example:
        plan = kanhe.make_plan(rounds=1000, seed=1)
    """
    if unknown := options.keys() - PlanOptions.__optional_keys__:
        raise TypeError(f"there is no option called {min(unknown)!r}")
    first, rounds = defaults.stage_lengths(
        options.get("rounds"),
        options.get("detector_rounds"),
        files,
        synthetic=synthetic,
        private=epsilon is not None,
    )
    if (seed := options.get("seed", 0)) < 0:
        raise UsageError("the seed cannot be negative")
    earlier = starting_model(start := options.get("start"))
    wanted: dict[str, str | int] = {
        "seed": seed,
        "fusion": options.get("fusion") or Settings.of(earlier.card.plan).fusion,
    }
    wanted["base_model" if earlier.digest == base_model().digest else "continues_from"] = (
        earlier.digest
    )
    wanted |= {"practice": int(options.get("practice", True)), "synthetic": int(synthetic)}
    usual = defaults.DEFAULT_OPTIMISER if epsilon is None else defaults.PRIVATE_OPTIMISER
    optimiser = options.get("optimiser", usual)
    try:
        initial = initial_model(msgspec.convert(wanted, Settings), start)
        learner = RiskLearner(Examples(), initial, optimiser)
        stage = Stage(
            learner.detector_parameters,
            first,
            defaults.DETECTOR_LEARNING_RATE,
            defaults.DETECTOR_WEIGHT_DECAY,
        )
        stop = replace(options.get("stop", Stop()), max_rounds=rounds)
        unchecked = Plan(learner.model, replace(optimiser, first_stage=stage), stop)
        plan = msgspec.convert(msgspec.to_builtins(unchecked), Plan)
    except msgspec.ValidationError as error:
        raise UsageError(f"the training options are not valid: {error}") from None
    return plan if epsilon is None else with_privacy(plan, epsilon, delta)


def learner_for(plan: Plan, examples: Examples, start: Source = None) -> RiskLearner:
    return RiskLearner(examples, initial_model(Settings.of(plan), start), plan.optimiser)
