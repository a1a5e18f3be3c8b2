from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    manifests: Annotated[list[Path], typer.Argument(help="One manifest for each party.")],
    out: options.ModelOut,
    rounds: options.Rounds = None,
    target_loss: options.TargetLoss = None,
    patience: options.Patience = None,
    local_steps: options.LocalSteps = 1,
    protection: Annotated[
        Literal["simulated", "masked"], typer.Option(help="What guards the gradients.")
    ] = "simulated",
    epsilon: options.Epsilon = None,
    delta: options.Delta = 1e-5,
    aggregator: options.Aggregator = "mean",
    tolerate: options.Tolerate = 0,
    clip_norm: options.ClipNorm = None,
    seed: options.Seed = 0,
    start: options.Start = None,
) -> None:
    """Run a whole federation on this machine. An interrupted run resumes."""
    require("model")
    from kanhe.protocol.job import Aggregation
    from kanhe.training.simulation import simulate

    plan = options.plan_options(rounds, target_loss, patience, local_steps)
    plan |= {"epsilon": epsilon, "delta": delta, "protection": protection}
    plan["aggregation"] = Aggregation(aggregator, tolerate, clip_norm)
    with showing_progress() as progress:
        trained = simulate(manifests, out=out, seed=seed, start=start, progress=progress, **plan)
    options.finish_training(trained)
