"""The plan for training kanhe's own model."""

from typing import TypedDict, Unpack

import msgspec
from msgspec.structs import replace

from kanhe._base.errors import UsageError
from kanhe.federation.privacy.accounting import with_privacy
from kanhe.model.pretrained import DEFAULT_BACKBONE
from kanhe.protocol.job import Optimiser, Plan, Stage, Stop
from kanhe.training.config import defaults
from kanhe.training.config.settings import Fusion, Settings
from kanhe.training.data.dataset import Examples
from kanhe.training.learners.initialisation import Source, initial_model
from kanhe.training.learners.risk_learner import RiskLearner


class PlanOptions(TypedDict, total=False):
    rounds: int | None
    """The total number of rounds."""
    detector_rounds: int | None
    """How many of them train the edit detector."""
    seed: int
    start: Source
    """A model file to continue from."""
    backbone: Source
    """Pretrained weights: a name on Hugging Face, a folder, or "none"."""
    practice: bool
    fusion: Fusion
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
            seed: The seed of the initial weights and the batches. The default is 0.
            start: A model file to continue from.
            backbone: Pretrained weights: a name on Hugging Face, a folder, or "none".
            practice: Whether to train on practice edits. The default is True.
            fusion: "tensor" (the default), "low_rank" or "concatenation".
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
    wanted = {"seed": seed, "fusion": options.get("fusion", "tensor")}
    wanted |= {"practice": int(options.get("practice", True)), "synthetic": int(synthetic)}
    optimiser = options.get("optimiser", defaults.DEFAULT_OPTIMISER)
    # With no rounds to train it, pretrained weights would be downloaded for nothing.
    backbone = options.get("backbone") or (DEFAULT_BACKBONE if first else None)
    try:
        initial = initial_model(msgspec.convert(wanted, Settings), options.get("start"), backbone)
        if earlier := initial.earlier:
            named = replace(initial.settings, continues_from=earlier.digest)
            initial = initial._replace(settings=named)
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


def learner_for(
    plan: Plan, examples: Examples, start: Source = None, backbone: Source = None
) -> RiskLearner:
    return RiskLearner(examples, initial_model(Settings.of(plan), start, backbone), plan.optimiser)
