from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress


def command(
    manifest: options.Manifest,
    model: Annotated[Path, typer.Option(help="The model file.")],
    as_json: options.Json = False,
) -> None:
    """Measure a model on labelled submissions, beside the checks alone."""
    require("model")
    from kanhe.cli._tables import print_rankings
    from kanhe.training.evaluation import evaluate

    with showing_progress() as progress:
        result = evaluate(manifest, model=model, progress=progress)
    if as_json:
        print(result.to_json())
    else:
        what = "synthetic submissions" if result.synthetic_data else "submissions"
        print(f"{result.submissions} {what}, {result.forged} forged. In brackets: 95% intervals.\n")
        print_rankings({"Model": result, "Checks alone": result.checks_alone})
        for name, title in (("brier", "Brier score"), ("expected_error", "Calibration error")):
            low, high = result.calibration.intervals[name]
            print(f"{title}: {getattr(result.calibration, name):.3f} ({low:.2f}-{high:.2f})")
        if result.model and result.model.protection == "simulated":
            print("The model was trained with a simulated enclave.")
        if result.unlabelled:
            print(f"Left out for want of a label: {result.unlabelled}")
    for error in result.errors:
        say(f"error: {error}")
    if result.errors:
        raise typer.Exit(1)
