from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress
from kanhe.cli._plan import FederationArguments, PlanArguments, with_option_groups
from kanhe.cli.training.report import report_after_job


@with_option_groups
def command(
    manifests: Annotated[list[Path], typer.Argument(help="One manifest for each party.")],
    out: options.ModelOut,
    plan: PlanArguments,
    federation: FederationArguments,
    protection: Annotated[
        Literal["simulated", "masked"], typer.Option(help="What guards the gradients.")
    ] = "simulated",
    labels_settled: options.LabelsSettled = None,
    scheduler: options.Scheduler = None,
    reports: Annotated[
        bool, typer.Option("--reports", help="Also train each party alone, and write its report.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run a whole federation on this machine. An interrupted run resumes."""
    require("model")
    from kanhe.training.simulate import simulate

    with showing_progress() as progress:
        trained = simulate(
            manifests,
            out=out,
            protection=protection,
            aggregation=federation.aggregation(),
            epsilon=federation.epsilon,
            delta=federation.delta,
            labels_settled=labels_settled,
            scheduler=scheduler,
            progress=progress,
            **plan.options(federation.local_steps),
        )
    options.announce(trained, as_json)
    for number, manifest in enumerate(manifests if reports else (), 1):
        how = {"start": plan.start, "labels_settled": labels_settled}
        report_after_job(manifest, out, f"party-{number}", bars=True, as_json=as_json, **how)
    options.fail_on(trained.errors)
