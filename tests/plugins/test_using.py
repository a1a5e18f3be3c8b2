"""The example plug-in, used in each way that the manual describes."""

import json
import re

import pytest

from tests import forms
from tests.commands import CHECKS_ALONE, json_lines, kanhe, the_error
from tests.conftest import ROOT
from tests.plugins.conftest import EXAMPLE
from tests.service.server import Server

POLICY = 'required = ["tobacco_licence"]\n[effects]\ntobacco_number_invalid = "reject"\n'
FIELDS = {"licence_number": "449999100123", "name": forms.NAME, "valid_until": "2099-03-09"}


def codes(result):
    parts = [result, *result["documents"]]
    return {finding["code"] for each in parts for finding in each["findings"]}


def test_the_example_is_short_and_is_the_one_in_the_manual():
    assert len(EXAMPLE.read_text().splitlines()) < 30
    assert EXAMPLE.read_text() in (ROOT / "docs/plugins.md").read_text()


def test_an_entry_point_adds_to_the_policy_the_manifest_and_the_chinese(project, pictures):
    project.install()
    project.write("policy.toml", POLICY)
    rows = [
        "submission,file,kind",
        *(f"{each},{pictures['licence']}," for each in ("good", "bad")),
        f"good,{pictures['good']},tobacco_licence",
        f"bad,{pictures['bad']},烟草专卖零售许可证",
        f"wrong,{pictures['licence']},tobacco_licence",
    ]
    project.write("m.csv", "\n".join(rows))
    policy = ("--policy", project.folder / "policy.toml")
    command = (*CHECKS_ALONE, "--manifest", project.folder / "m.csv", *policy)
    good, bad, wrong = json_lines(project.kanhe(*command, "--json"))
    assert (good["decision"], good["documents"][1]["fields"]) == ("accept", FIELDS)
    assert bad["decision"] == "reject"
    assert codes(bad) >= {"tobacco_number_invalid", "business_mismatch", "expired"}
    assert codes(wrong) >= {"kind_mismatch", "document_missing"}

    shown = project.kanhe(*command, "--lang", "zh").stdout
    assert "许可证号不是 12 位数字" in shown and "缺少必需的证件：烟草专卖零售许可证" in shown

    assert "is not a kind" in the_error(kanhe(*command, status=1))
    (plain,) = json_lines(kanhe(*CHECKS_ALONE, pictures["good"], "--json"))
    assert plain["documents"][0]["kind"] == "other"


def test_a_script_registers_it_after_a_plain_import(project, pictures):
    project.write(
        "application.py",
        """
        import pathlib, kanhe
        from tobacco import PLUGIN

        pathlib.Path("started").touch()  # A worker could not, so it must not import this module.
        kanhe.plugins.register(PLUGIN)
        """,
    )
    script = """
        import sys, kanhe, application

        policy = kanhe.Policy(effects={"tobacco_number_invalid": "reject"})
        print(kanhe.assess(sys.argv[1:], model=None, policy=policy).to_json())
    """
    (result,) = json_lines(project.run(script, pictures["bad"]))
    assert (result["documents"][0]["kind"], result["decision"]) == ("tobacco_licence", "reject")


def test_an_editable_package_is_read_again_when_any_of_its_modules_changes(project, pictures):
    project.write("mine/__init__.py", "")
    project.write("mine/labels.py", "NAME = '企业名称'")
    code = EXAMPLE.read_text().replace('"企业名称"', "NAME")
    project.write("mine/kinds.py", f"from mine.labels import NAME\n{code}")
    project.install("mine.kinds:PLUGIN", editable=True)

    def name():
        (result,) = json_lines(project.kanhe(*CHECKS_ALONE, pictures["good"], "--json"))
        return result["documents"][0]["fields"]["name"]

    assert name() == forms.NAME
    project.write("mine/labels.py", "NAME = '经营场所'")
    assert name() == "示例市虚构路1号"


def test_checks_run_outside_the_workers_and_may_open_files(project, pictures):
    (checks,) = re.findall(
        r"```python\n(# our_checks.py\n.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S
    )
    project.write("our_checks.py", checks)
    project.write("banned.txt", "日用百货\n")
    project.install("our_checks:PLUGIN", editable=True)
    (result,) = json_lines(project.kanhe(*CHECKS_ALONE, pictures["licence"], "--json"))
    assert result["decision"] == "review" and "scope_not_allowed" in codes(result)


def test_the_service_and_its_console_know_it(project, pictures, tmp_path):
    project.install()
    server = Server(tmp_path / "home", "--workers", 1)
    server.environment |= project.variables
    with server:
        result = server.submit(pictures["bad"], merchant="m1").json()
        assert result["decision"] == "review" and "tobacco_number_invalid" in codes(result)
        console = server.console("ann")
        queue = console.get("/console", params={"finding": "tobacco_number_invalid"}).text
        assert 'high">Tobacco number invalid<' in queue
        (case,) = set(re.findall(r'href="(/console/cases/[^"?]+)', queue))
        page = console.get(case, headers={"Accept-Language": "zh-CN"}).text
        assert "烟草专卖零售许可证" in page and "许可证号不是 12 位数字" in page

    del server.environment["PYTHONPATH"]
    with server:  # Its cases still open when the plug-in is gone.
        assert "The number is not 12 digits." in console.get(case).text
        assert case in console.get("/console").text


def test_a_kind_cannot_read_what_lies_beside_it(project, pictures):
    secrets = ["service.key", "settings.py", "shop/__init__.py", "script.py"]
    for name in secrets:
        project.write(name, "SECRET = 1")
    project.write(
        "curious.py",
        f"""
        import os, pathlib
        from kanhe.plugins import Field, Kind, Plugin

        def opened(name):
            try:
                (pathlib.Path(__file__).parent / name).read_bytes()
            except PermissionError:
                return "no"
            return "yes"

        def read(page_text):
            seen = {{name: opened(name) for name in {[*secrets, "curious.py"]}}}
            seen["variable"] = os.environ.get("PASSWORD", "no")
            return {{name: Field(each, (0, 0, 9, 9), (1.0,)) for name, each in seen.items()}}

        PLUGIN = Plugin([Kind("curious", read)])
        """,
    )
    script = """
        import os, sys, kanhe, curious

        os.environ["PASSWORD"] = "yes"
        kanhe.plugins.register(curious.PLUGIN)
        print(kanhe.assess(sys.argv[1], model=None).to_json())
    """
    done = project.run(script, pictures["good"])
    if "cannot keep the file decoders" in done.stderr:
        pytest.skip("this system cannot confine a worker")
    fields = json.loads(done.stdout)["documents"][0]["fields"]
    assert fields == dict.fromkeys([*secrets, "variable"], "no") | {"curious.py": "yes"}
