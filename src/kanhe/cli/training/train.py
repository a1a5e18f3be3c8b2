from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress
from kanhe.cli._plan import PlanArguments, with_option_groups


@with_option_groups
def command(
    manifest: options.Manifest,
    out: options.ModelOut,
    plan: PlanArguments,
    labels_settled: options.LabelsSettled = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Train on one platform's data alone: the baseline that federating must beat."""
    require("model")
    from kanhe.training.train import train

    with showing_progress() as progress:
        trained = train(
            manifest,
            out=out,
            labels_settled=labels_settled,
            scheduler=scheduler,
            progress=progress,
            **plan.options(),
        )
    options.announce(trained, as_json)
    options.fail_on(trained.errors)
