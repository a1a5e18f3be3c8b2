import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    context: typer.Context,
    manifest: options.Manifest,
    out: options.ModelOut,
    rounds: options.Rounds = None,
    detector_rounds: options.DetectorRounds = None,
    target_loss: options.TargetLoss = None,
    patience: options.Patience = None,
    seed: options.Seed = 0,
    start: options.Start = None,
    backbone: options.Backbone = None,
    practice: options.Practice = True,
    fusion: options.Fusion = "tensor",
    labels_settled: options.LabelsSettled = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train on one platform's data alone: the baseline that federating must beat."""
    require("model")
    from kanhe.training.train import train

    plan = options.plan_options(context)
    with showing_progress() as progress:
        trained = train(
            manifest,
            out=out,
            labels_settled=labels_settled,
            scheduler=scheduler,
            progress=progress,
            **plan,
        )
    options.announce(trained)
    options.fail_on(trained.errors)
