from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress
from kanhe.cli.training.report import report_after_job


def command(
    context: typer.Context,
    manifests: Annotated[list[Path], typer.Argument(help="One manifest for each party.")],
    out: options.ModelOut,
    rounds: options.Rounds = None,
    detector_rounds: options.DetectorRounds = None,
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
    backbone: options.Backbone = None,
    practice: options.Practice = True,
    fusion: options.Fusion = "tensor",
    labels_settled: options.LabelsSettled = None,
    scheduler: options.Scheduler = None,
    reports: Annotated[
        bool, typer.Option("--reports", help="Also train each party alone, and write its report.")
    ] = False,
) -> None:
    """Run a whole federation on this machine. An interrupted run resumes."""
    require("model")
    from kanhe.protocol.job import Aggregation
    from kanhe.training.simulate import simulate

    with showing_progress() as progress:
        trained = simulate(
            manifests,
            out=out,
            protection=protection,
            aggregation=Aggregation(aggregator, tolerate, clip_norm),
            epsilon=epsilon,
            delta=delta,
            labels_settled=labels_settled,
            scheduler=scheduler,
            progress=progress,
            **options.plan_options(context),
        )
    options.announce(trained)
    for number, manifest in enumerate(manifests if reports else (), 1):
        how = {"start": start, "backbone": backbone, "labels_settled": labels_settled}
        report_after_job(manifest, out, f"party-{number}", bars=True, **how)
    options.fail_on(trained.errors)
