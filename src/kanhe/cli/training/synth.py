import shlex
from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress


def command(
    directory: Annotated[Path, typer.Argument(help="The folder to write to.")],
    parties: Annotated[int, typer.Option(min=1, help="How many platforms.")] = 3,
    submissions: Annotated[
        int | None, typer.Option(min=2, help="Test merchants; each party has about as many.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Draw fictional merchants' documents, some of them forged."""
    require("demo")
    from kanhe.synth.dataset import DEFAULT_SUBMISSIONS, synthesise

    with showing_progress() as progress:
        count = submissions or DEFAULT_SUBMISSIONS
        data = synthesise(
            directory, parties=parties, submissions=count, seed=seed, progress=progress
        )
    print(*data.parties, data.test, sep="\n")
    say(f"These are specimens. To assess them, add --policy {shlex.quote(str(data.policy))}")
