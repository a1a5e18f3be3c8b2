from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kanhe._base.errors import InputError
from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress

if TYPE_CHECKING:
    from kanhe.reports.gain import Gain

_CONCLUSIONS = {
    "helped": "Federating helped",
    "unclear": "Federating did not measurably help",
    "hurt": "Federating did not help",
}


def command(
    manifest: options.Manifest,
    model: options.Model,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    alone: Annotated[
        Path | None, typer.Option(help="Your own model, from `kanhe train`.  [default: train it]")
    ] = None,
    base_rate: options.BaseRate = 0.02,
    review_budget: options.ReviewBudget = 0.05,
    labels_settled: options.LabelsSettled = None,
    start: options.Start = None,
) -> None:
    """Show, in a private page, what federating gained you on your own held-out data."""
    require("model")
    from kanhe.reports.gain import report
    from kanhe.training.budget import Budget

    with showing_progress() as progress:
        gain = report(
            manifest,
            model=model,
            out=out,
            alone=alone,
            budget=Budget(base_rate, review_budget),
            start=start,
            labels_settled=labels_settled,
            progress=progress,
        )
    print(_in_words(gain))
    options.fail_on(gain.errors)


def report_after_job(
    manifest: Path, model: Path, name: str, *, bars: bool, as_json: bool, **how: Any
) -> None:
    """The job is done whether or not there is enough data for its report."""
    from kanhe.reports.gain import report

    try:
        with showing_progress(bars=bars) as progress:
            out = model.with_name(f"{model.name}.{name}.html")
            gain = report(manifest, model=model, out=out, progress=progress, **how)
        (say if as_json else print)(_in_words(gain))
    except InputError as error:
        say(f"There is no report: {error}.")


def _in_words(gain: "Gain") -> str:
    main = gain.comparisons[0]
    alone, federated = main.roc_auc
    return (
        f"{_CONCLUSIONS[gain.conclusion]}: ROC AUC {federated:.3f} against {alone:.3f} alone "
        f"and {main.base_roc_auc:.3f} for the base model, on {main.forged} {main.forgeries}. "
        f"Wrote {gain.path}."
    )
