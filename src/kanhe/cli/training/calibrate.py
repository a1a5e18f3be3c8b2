from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    manifest: options.Manifest,
    model: options.Model,
    out: options.ModelOut,
    base_rate: options.BaseRate,
    review_budget: options.ReviewBudget,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The model trained on none of it, so use it all.")
    ] = False,
    labels_settled: options.LabelsSettled = None,
) -> None:
    """Fit a model's risk to your share of forgeries, and its threshold to your review budget."""
    require("model")
    from kanhe.training.calibrate import calibrate

    with showing_progress() as progress:
        result = calibrate(
            manifest,
            model=model,
            out=out,
            base_rate=base_rate,
            review_budget=review_budget,
            unseen=unseen,
            labels_settled=labels_settled,
            progress=progress,
        )
    fitted = result.card.calibration
    print(
        f"Wrote {out}. A risk above {fitted.review_threshold:g} goes to review.\n"
        f"It was fitted on {fitted.genuine} genuine submissions, {fitted.forged} forged ones "
        f"and {fitted.practice} with practice edits."
    )
    options.fail_on(result.errors)
