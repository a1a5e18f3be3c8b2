"""docs/commands.md says what the command line's help says."""

import os
import re
import subprocess
import sys

import pytest
import typer

from tests.cli.command_reference import PAGE, REGENERATE, render
from tests.conftest import ROOT

ON_ANOTHER_MACHINE = """
import os
os.cpu_count = os.process_cpu_count = lambda: 97
os.sched_getaffinity = lambda _: set(range(97))
from tests.cli.command_reference import render
print(render(), end="")
"""


def test_the_page_is_up_to_date():
    pinned = re.search(r"^typer==(\S+)", (ROOT / "constraints.txt").read_text(), re.M)[1]
    if typer.__version__ != pinned:
        pytest.skip(f"the page has the layout of Typer {pinned}, which constraints.txt pins")
    assert PAGE.read_text(encoding="utf-8") == render(), (
        f"docs/commands.md is out of date; run: {REGENERATE}"
    )


def test_the_page_does_not_depend_on_the_machine(tmp_path):
    elsewhere = {"HOME": str(tmp_path), "KANHE_HOME": str(tmp_path / "home"), "COLUMNS": "40"}
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", ON_ANOTHER_MACHINE],
        cwd=tmp_path,
        env=os.environ | elsewhere,
        encoding="utf-8",
        timeout=120,
    )
    assert printed == render()
