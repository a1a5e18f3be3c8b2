"""A faulty plug-in never leads to `accept`, and its user is told what is wrong."""

import re

import pytest

from kanhe import KanheError
from kanhe.plugins import Kind, Plugin, Rule, register
from tests.commands import CHECKS_ALONE, free_port, json_lines, the_error

START = """
from kanhe.plugins import *

def fail(*arguments):
    raise ValueError("李明华")

def read(page_text):
    return {}

"""


def install(project, code):
    project.write("faulty.py", START + code)
    project.install("faulty:PLUGIN")


@pytest.mark.parametrize(
    ("plugin", "logged"),
    [
        ("checks=[fail]", "the check fail raised ValueError"),
        ("[Kind('mine', read, fail)]", "the check of the kind mine raised ValueError"),
        ("checks=[lambda *_: ['expired']]", "raised TypeError"),
        ("checks=[lambda *_: [RawFinding('odd')]]", "'odd' is not in its plug-in's rules"),
    ],
)
def test_a_check_that_fails_leads_to_review(project, pictures, plugin, logged):
    install(project, f"PLUGIN = Plugin({plugin})")
    done = project.kanhe(*CHECKS_ALONE, pictures["licence"], "--json")
    (result,) = json_lines(done)
    assert result["decision"] == "review"
    assert "plugins" in [each["check"] for each in result["unchecked"]]
    assert logged in done.stderr and "李明华" not in done.stderr


@pytest.mark.parametrize(
    ("kind", "language", "message"),
    [
        ("fail", "en", "`read` of the plug-in's kind mine raised ValueError"),
        ("lambda _: {'name': 'text'}", "zh", "插件的证件类型 mine 在 `read` 中出错：TypeError"),
        (
            "read, finish=lambda *_: Document('mine', {}, (RawFinding('odd'),))",
            "en",
            "'odd' is not in its plug-in's rules",
        ),
    ],
)
def test_a_kind_that_fails_to_read_leads_to_review(project, pictures, kind, language, message):
    install(project, f"PLUGIN = Plugin([Kind('mine', {kind})])")
    done = project.kanhe(*CHECKS_ALONE, pictures["good"], "--json", "--lang", language, status=1)
    (result,) = json_lines(done)
    assert result["decision"] == "review" and message in result["error"]
    assert "李明华" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("import absent", 1, "faulty:PLUGIN cannot be loaded: ModuleNotFoundError"),
        ("PLUGIN = 1", 1, "must be a kanhe.plugins.Plugin"),
        ("PLUGIN = Plugin([Kind('passport', read)])", 2, "'passport', as another kind is"),
        (
            "PLUGIN = Plugin(rules=[Rule('expired', 'low', 'Old.', '旧。')])",
            2,
            "'expired', as another finding is",
        ),
        (
            "import os; os.environ['KANHE_HOME']; PLUGIN = Plugin([Kind('mine', read)])",
            1,
            "faulty:PLUGIN cannot be loaded in a worker",
        ),
    ],
)
def test_one_that_cannot_be_used_stops_the_command(project, pictures, code, status, message):
    install(project, code)
    done = project.kanhe(*CHECKS_ALONE, pictures["good"], "--json", status=status)
    assert message in the_error(done) and not done.stdout


def test_the_service_does_not_start_without_it_and_help_still_works(project, tmp_path):
    install(project, "import absent")
    project.options["env"]["KANHE_HOME"] = str(tmp_path / "home")
    assert "cannot be loaded" in the_error(project.kanhe("serve", "--port", free_port(), status=1))
    assert "assess" in project.kanhe("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"checks": print}, "must be a list of functions"),
        ({"kinds": ["tobacco"]}, "must be a list of Kind objects"),
        ({"kinds": [Kind("Tobacco licence", print)]}, "small letters and underscores"),
        ({"rules": [Rule("odd", "medium", "Odd.", "异常。")]}, "the severity of 'odd'"),
        ({"rules": [Rule("odd", "low", "Odd: {name}.", "异常。")]}, "at most one {}"),
    ],
)
def test_a_plugin_checks_its_parts(arguments, message):
    with pytest.raises(KanheError, match=re.escape(message)):
        Plugin(**arguments)


def test_kinds_that_a_worker_could_not_import_are_refused():
    with pytest.raises(KanheError, match="top-level name in a module"):
        register(Plugin([Kind("mine", print)]))
