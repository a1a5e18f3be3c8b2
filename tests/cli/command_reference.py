"""Writes docs/commands.md from the command line's own help."""

from pathlib import Path

import typer
from typer.cli import get_docs_for_click

from kanhe.cli import app

PAGE = Path(__file__).parents[2] / "docs/commands.md"
REGENERATE = ".venv/bin/python -m tests.cli.command_reference"
INTRODUCTION = f"""\
<!-- This page is generated. Change the help in src/kanhe/cli, then run: {REGENERATE} -->

# Command reference

This page lists every command and option. `kanhe COMMAND --help` prints the same help. If you are
new to kanhe, start with [the tutorial](tutorial.md).

In a usage line, `{{name}}` is an argument that you must give, `[name]` is optional, and `...`
means that you may give several. After an option, a note such as `x>=1` gives the allowed values.
`KANHE_HOME` is the environment variable that names kanhe's own folder, which is `~/.kanhe` by
default.

"""


def _use_whole_sentences(command):
    """In a list of commands, Typer would cut each description at 45 characters."""
    command.short_help = command.get_short_help_str(limit=200)
    for each in getattr(command, "commands", {}).values():
        _use_whole_sentences(each)


def render():
    command = typer.main.get_command(app)
    _use_whole_sentences(command)
    body = get_docs_for_click(obj=command, ctx=typer.Context(command), name="kanhe")
    _title, _, body = body.partition("\n\n")
    return f"{INTRODUCTION}{body.strip()}\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
