import shlex
from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress


def command(
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("kanhe-demo"),
    submissions: Annotated[
        int | None, typer.Option(min=12, help="Test merchants; each party has about as many.")
    ] = None,
    rounds: options.Rounds = None,
    seed: options.Seed = 0,
) -> None:
    """Train on synthetic data in a federation of real processes, and write a report."""
    require("demo")
    from kanhe.cli._tables import print_rankings
    from kanhe.reports.demo import demo
    from kanhe.synth.dataset import DEFAULT_SUBMISSIONS

    with showing_progress() as progress:
        count = submissions or DEFAULT_SUBMISSIONS
        result = demo(out, submissions=count, rounds=rounds, seed=seed, progress=progress)
    federated = result.federated
    print(f"On {federated.submissions} synthetic test merchants, with a simulated enclave.")
    print("Each model is judged together with the checks.\n")
    print_rankings(
        {
            "Federation": federated,
            **result.alone,
            "Base model": result.base,
            "Checks alone": federated.checks_alone,
        }
    )
    print(f"Model:  {result.model}\nReport: {result.report}\nPolicy: {result.policy}")
    test, model, policy = (shlex.quote(str(p)) for p in (result.test, result.model, result.policy))
    print("\nThe demo's documents are specimens, which only that policy allows. Try:\n")
    print(f"kanhe assess --manifest {test} --model {model} --policy {policy}")
    print(f"kanhe serve --model {model} --policy {policy}")
