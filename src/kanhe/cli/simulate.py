from pathlib import Path
from typing import Annotated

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
    seed: options.Seed = 0,
    start: options.Start = None,
) -> None:
    """Run a whole federation on this machine. An interrupted run resumes."""
    require("model")
    from kanhe.training.runs import simulate

    plan = options.plan_options(rounds, target_loss, patience, local_steps)
    with showing_progress() as progress:
        trained = simulate(manifests, out=out, seed=seed, start=start, progress=progress, **plan)
    options.finish_training(trained)
