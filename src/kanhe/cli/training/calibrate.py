from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    uploads: Annotated[
        list[Path],
        typer.Argument(
            metavar="MANIFEST | FILE_OR_FOLDER...",
            help="A manifest, with or without labels. Or files, each of which is a submission.",
            readable=False,
        ),
    ],
    out: options.ModelOut,
    model: Annotated[str, typer.Option(metavar="FILE|base", help="The model to copy.")] = "base",
    review_budget: Annotated[
        float, typer.Option(help="The share of your submissions that you can review.")
    ] = 0.05,
    edit_rate: Annotated[
        float | None,
        typer.Option(help="The share of genuine ones that get an edit finding.  [default: 0.015]"),
    ] = None,
    base_rate: Annotated[
        float | None,
        typer.Option(help="The share that is forged.  [default: 0.02, or unlabelled the model's]"),
    ] = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Use every row, as if it had no label.")
    ] = False,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The model trained on no labelled row, so use all.")
    ] = False,
    labels_settled: options.LabelsSettled = None,
) -> None:
    """Fit a model's thresholds to your own uploads. They need no labels."""
    require("model")
    from kanhe.training.calibrate import calibrate

    with showing_progress() as progress:
        result = calibrate(
            uploads,
            model=model,
            out=out,
            base_rate=base_rate,
            review_budget=review_budget,
            edit_rate=edit_rate,
            ignore_labels=ignore_labels,
            unseen=unseen,
            labels_settled=labels_settled,
            progress=progress,
        )
    fitted = result.card.calibration
    print(f"Wrote {out}. A risk above {fitted.review_threshold:g} goes to review.")
    if fitted.unlabelled:
        print(f"Both thresholds were set from {fitted.unlabelled} unlabelled submissions.")
    else:
        print(
            f"It was fitted on {fitted.genuine} genuine submissions, {fitted.forged} forged ones "
            f"and {fitted.practice} with practice edits."
        )
    print(f"To use it, give --model {out} to `kanhe assess` or `kanhe serve`.")
    options.fail_on(result.errors)
