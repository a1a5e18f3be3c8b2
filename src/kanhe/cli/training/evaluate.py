from typing import Annotated

import typer

from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress


def command(
    manifest: options.Manifest,
    model: options.AnyModel = None,
    existing_score: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Your own score, higher for the more suspect."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Break the results down by this. May be repeated."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model on labelled submissions, beside the checks alone and your own score."""
    model = options.model_named(model)
    from kanhe.cli._tables import print_groups, print_rankings
    from kanhe.evaluation.evaluation import evaluate

    with showing_progress() as progress:
        result = evaluate(
            manifest, model=model, existing_score=existing_score, by=by or (), progress=progress
        )
    if as_json:
        print(result.to_json())
    else:
        what = "synthetic submissions" if result.synthetic_data else "submissions"
        print(f"{result.submissions} {what}, {result.forged} forged. In brackets: 95% intervals.\n")
        existing = {"Existing score": result.existing_score} if result.existing_score else {}
        own = {"Base model" if result.model.base else "Model": result} if result.model else {}
        print_rankings({**own, "Checks alone": result.checks_alone, **existing})
        if gain := result.gain_over_existing:
            print(f"ROC AUC against the existing score: {gain[0]:+.3f} to {gain[1]:+.3f}\n")
        for column, groups in result.by.items():
            print_groups(column, groups)
        if scores := result.calibration:
            for name, title in (("brier", "Brier score"), ("expected_error", "Calibration error")):
                low, high = scores.intervals[name]
                print(f"{title}: {getattr(scores, name):.3f} ({low:.2f}-{high:.2f})")
        if result.model and result.model.protection == "simulated":
            print("The model was trained with a simulated enclave.")
        if result.unlabelled:
            print(f"Left out for want of a label: {result.unlabelled}")
    for error in result.errors:
        say(f"error: {error}")
    if result.errors:
        raise typer.Exit(1)
