from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    manifest: options.Manifest,
    out: options.ModelOut,
    rounds: options.Rounds = None,
    target_loss: options.TargetLoss = None,
    patience: options.Patience = None,
    seed: options.Seed = 0,
    start: options.Start = None,
) -> None:
    """Train on one platform's data alone: the baseline that federating must beat."""
    require("model")
    from kanhe.training.runs import train

    plan = options.plan_options(rounds, target_loss, patience, 1)
    with showing_progress() as progress:
        trained = train(manifest, out=out, seed=seed, start=start, progress=progress, **plan)
    options.finish_training(trained)
