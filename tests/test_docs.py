"""The docs say what the code does."""

import json
import re

import kanhe
from kanhe.assessment.rules import RULES
from kanhe.documents.kinds import kind_names
from tests.conftest import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_every_finding_is_listed():
    rows = re.findall(
        r"^\| `(\w+)` \| (\w+) \| (\w+) \| (.*) \| (.*) \|$",
        (ROOT / "docs/findings.md").read_text(),
        re.M,
    )
    expected = [
        (r.code, r.severity, r.effect, r.english.format("…"), r.chinese.format("…"))
        for r in RULES.values()
    ]
    assert sorted(rows) == sorted(expected)


def test_the_example_policy_loads(tmp_path):
    (example,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/assessing.md").read_text(), re.S)
    (tmp_path / "policy.toml").write_text(example)
    assert kanhe.Policy.load(tmp_path / "policy.toml").effects["credit_code_invalid"] == "reject"


def test_the_policy_for_watermarks_loads(tmp_path):
    (example,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/checks.md").read_text(), re.S)
    (tmp_path / "policy.toml").write_text(example)
    assert kanhe.Policy.load(tmp_path / "policy.toml").effects["site_watermark"] == "review"


def test_every_kind_and_every_setting_of_a_policy_is_described():
    for page, names in (("kinds", kind_names()), ("assessing", kanhe.Policy.__struct_fields__[1:])):
        text = (ROOT / f"docs/{page}.md").read_text()
        assert [name for name in names if f"\n| `{name}`" not in text] == []


def test_links_to_headings_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (file or page)).read_text(), re.M)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, page


def test_links_lead_somewhere_and_named_tests_exist():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/*.py"))
    for page in PAGES:
        text = page.read_text()
        assert all(
            (page.parent / link).exists() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)
        ), page
        assert [
            name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests
        ] == []


def test_the_tdx_guide_measures_the_machine_that_it_launches():
    guide = (ROOT / "docs/enclaves.md").read_text().partition("## Intel TDX")[2]
    measured = json.loads(re.search(r"```json\n(.*?)```", guide, re.S)[1])["boot_config"]
    launched = re.search(r"qemu-system(\\\n|.)*", guide)[0].replace("\\\n", "")
    assert re.findall(r"-device (\S+)", launched) == measured["qemu"]["devices"]
    assert f"-smp {measured['cpus']} -m {measured['memory']} " in launched
    assert f"-machine {measured['qemu']['machine']},confidential" in launched
