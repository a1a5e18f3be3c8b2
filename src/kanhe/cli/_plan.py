"""The options that describe a training run, declared once for all the commands that take them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from kanhe.cli._options import Rounds, Seed, Start

if TYPE_CHECKING:
    from kanhe.protocol.job import Aggregation
    from kanhe.training.plans import PlanOptions


@dataclasses.dataclass(frozen=True)
class PlanArguments:
    """For `train`, `simulate` and `job create`."""

    rounds: Rounds = None
    detector_rounds: Annotated[
        int | None, typer.Option(min=0, help="How many of the rounds train the edit detector.")
    ] = None
    target_loss: Annotated[
        float | None, typer.Option(min=0, help="Stop when the loss falls to this.")
    ] = None
    patience: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many rounds without improvement.")
    ] = None
    seed: Seed = 0
    start: Start = None
    practice: Annotated[
        bool, typer.Option(help="Learn from practice edits of genuine documents.")
    ] = True
    fusion: Annotated[
        Literal["tensor", "low_rank", "concatenation"] | None,
        typer.Option(help="How modalities are joined.  [default: as in the starting model]"),
    ] = None

    def options(self, local_steps: int = 1) -> "PlanOptions":
        from msgspec.structs import replace

        from kanhe.protocol.job import Stop
        from kanhe.training.config.defaults import DEFAULT_OPTIMISER
        from kanhe.training.plans import PlanOptions

        return PlanOptions(
            rounds=self.rounds,
            detector_rounds=self.detector_rounds,
            seed=self.seed,
            start=self.start,
            practice=self.practice,
            fusion=self.fusion,
            stop=Stop(target_loss=self.target_loss, patience=self.patience),
            optimiser=replace(DEFAULT_OPTIMISER, local_steps=local_steps),
        )


@dataclasses.dataclass(frozen=True)
class FederationArguments:
    """For `simulate` and `job create`."""

    local_steps: Annotated[int, typer.Option(min=1, help="Training steps in each round.")] = 1
    epsilon: Annotated[
        float | None, typer.Option(help="Give each merchant differential privacy.")
    ] = None
    delta: Annotated[float, typer.Option(help="With --epsilon.")] = 1e-5
    aggregator: Annotated[
        Literal["mean", "trimmed_mean", "multi_krum"],
        typer.Option(help="How the enclave combines gradients."),
    ] = "mean"
    tolerate: Annotated[
        int, typer.Option(min=0, help="Poisoning parties that a robust aggregator withstands.")
    ] = 0
    clip_norm: Annotated[
        float | None, typer.Option(help="The greatest length of a party's gradient.")
    ] = None

    def aggregation(self) -> "Aggregation":
        from kanhe.protocol.job import Aggregation

        return Aggregation(self.aggregator, self.tolerate, self.clip_norm)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option. It has no groups of its own."""
    signature = inspect.signature(command)
    groups = {
        name: inspect.signature(cast(type, each.annotation)).parameters
        for name, each in signature.parameters.items()
        if dataclasses.is_dataclass(each.annotation)
    }
    parameters = [
        part.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in signature.parameters.items()
        for part in groups.get(name, {name: each}).values()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, fields in groups.items():
            values = {field: given.pop(field) for field in fields}
            given[name] = signature.parameters[name].annotation(**values)
        command(**given)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
