"""The `kanhe` command. Commands import their work only when run, so that help is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.processes.memory import keep_freed_memory
from kanhe.cli._output import say, start_logging
from kanhe.cli.assessing import admin, assess, serve
from kanhe.cli.federating import attest, audit, coordinator, enclave, identity, image, job, party
from kanhe.cli.training import calibrate, demo, evaluate, report, simulate, synth, train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They print local variables, which hold personal data.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _module in (
    demo,
    synth,
    assess,
    serve,
    train,
    simulate,
    evaluate,
    calibrate,
    report,
    identity,
    party,
    coordinator,
    enclave,
    audit,
):
    app.command(_module.__name__.rpartition(".")[2])(_module.command)
for _name, _group in (("admin", admin), ("job", job), ("attest", attest), ("image", image)):
    app.add_typer(_group.app, name=_name)


def _show_version(wanted: bool) -> None:
    if wanted:
        import importlib.metadata

        print(f"kanhe {importlib.metadata.version('kanhe')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Jointly train and run a detector of forged merchant documents, without sharing one."""
    start_logging()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # Runs the clean-up.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    keep_freed_memory()
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # Kanhe's own threads use every core.
    try:
        app(prog_name="kanhe")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (KanheError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
