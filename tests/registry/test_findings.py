"""What a licence gets from the registry."""

import contextlib
import json

import pytest

from kanhe.assessment.registry_check import check_registry
from kanhe.documents.document import Document, Field
from kanhe.registry import open_registry
from kanhe.registry.look_up import look_up
from tests import commands, forms
from tests.forms import CODE, NAME

OTHER, OLD = "91350100M000100Y43", "450500200031050"
PRINTED = {
    "credit_code": CODE,
    "name": NAME,
    "representative": "李明华",
    "established": "2018-05-21",
}
LISTED = PRINTED | {"status": "存续"}


def read(kind="business_licence", doubtful=(), **changes):
    fields = {
        name: Field(value, (0, 0, 9, 9), (0.7 if name in doubtful else 1.0,) * len(value))
        for name, value in (PRINTED | changes).items()
        if value
    }
    return Document(kind, fields)


def write(folder, *rows):
    lines = [LISTED, *((LISTED | row).values() for row in rows)]
    (folder / "registry.csv").write_text("".join(f"{','.join(each)}\n" for each in lines))
    return folder / "registry.csv"


@pytest.fixture
def results(tmp_path):
    def run(rows, *documents, complete=False):
        with contextlib.closing(open_registry(write(tmp_path, *rows), cache=False)) as registry:
            found = check_registry(documents, look_up(registry, documents), complete=complete)
        findings = [each for part in found.by_document for each in part]
        assert all(each.box for each in findings)
        unchecked = [f"{check}: {reason.effect}" for check, reason in found.unchecked]
        return [each.code.removeprefix("registry_") for each in findings] + unchecked

    return run


STRANGER = {"credit_code": OTHER, "name": "示例市永泰食品有限公司"}
OLD_LICENCE = read(credit_code=None, registration_number=OLD)


@pytest.mark.parametrize(
    ("rows", "licence", "expected"),
    [
        ([{}, {}], read(), []),
        ([{"name": "示例市（恒信）商贸有限公司", "representative": "", "status": ""}], read(), []),
        ([{"name": STRANGER["name"]}], read(), ["name_mismatch"]),
        ([{"representative": "李明军"}], read(), ["representative_mismatch"]),
        ([{"established": "2019-05-21"}], read(), ["established_mismatch"]),
        ([{}, {"status": "吊销，未注销"}, {}], read(), ["status_closed"]),
        ([{"status": "清算"}], read(), ["registry_status: review"]),
        ([{"representative": "王芳"}, {}], read(), ["registry_representative: review"]),
        ([{"representative": "李**"}], read(), ["registry_representative: none"]),
        ([{}], read(representative=None), ["registry_representative: resubmit"]),
        (
            [{}],
            read(representative="王芳", doubtful=["representative"]),
            ["registry_representative: resubmit"],
        ),
        (
            [{}],
            read(established="2018-05-27", doubtful=["established"]),
            ["registry_established: resubmit"],
        ),
        ([STRANGER], read(), ["registry: none"]),
        ([{"credit_code": OTHER}], read(), ["code_mismatch"]),
        ([{"credit_code": CODE.replace("MA", "MB")}], read(), ["registry: none"]),
        ([{"credit_code": OTHER, "status": "注销"}], read(), ["registry: none"]),
        (
            [{}],
            read(credit_code=CODE[:-2] + "33", doubtful=["credit_code"]),
            ["registry: resubmit"],
        ),
        ([{"status": "注销"}], read(credit_code=None), ["status_closed", "registry: resubmit"]),
        ([{"credit_code": OLD}], OLD_LICENCE, []),
        ([{"representative": "王芳"}], OLD_LICENCE, ["representative_mismatch", "registry: none"]),
        ([{"status": "注销"}], read("food_licence", established=None), ["status_closed"]),
        ([{}], read("id_card_front"), ["registry: none"]),
    ],
)
def test_findings_and_unchecked_items(results, rows, licence, expected):
    assert results(rows, licence) == expected


def test_absence_counts_only_for_a_credit_code_in_a_complete_registry(results):
    assert results([STRANGER], read(), complete=True) == ["code_unknown"]
    assert results([STRANGER], OLD_LICENCE, complete=True) == ["registry: resubmit"]
    rounded = {"credit_code": "9.14499E+17"}
    assert results([STRANGER, rounded], read(), complete=True) == ["registry: none"]


def test_a_food_licence_may_lag_behind_the_business_licence_beside_it(results):
    assert results([{}], read("food_licence", representative="王芳"), read()) == []


def test_from_the_command_line(tmp_path):
    (form := forms.licence()).image.save(licence := tmp_path / "licence.png")
    registry = write(tmp_path, {"representative": "王芳"})
    words = (*commands.CHECKS_ALONE, licence, "--json", "--workers", 1)
    result = json.loads(commands.kanhe(*words, "--registry", registry, "--lang", "zh-CN").stdout)
    (finding,) = [each for each in result["documents"][0]["findings"] if "registry" in each["code"]]
    assert (result["decision"], finding["severity"]) == ("review", "high")
    assert "登记的是：王芳" in finding["message"]
    assert finding["box"] == pytest.approx(form.parts["法定代表人"], abs=25)
    commands.kanhe(*words, "--registry", registry, "--lang", "zh_CN", "--out", tmp_path / "a.html")
    assert all(
        each in (tmp_path / "a.html").read_text() for each in ("登记的是：王芳", "data:image/")
    )
    assert "registry" not in str(json.loads(commands.kanhe(*words).stdout)["unchecked"])
    done = commands.kanhe(*words, "--registry", tmp_path / "absent.csv", status=1)
    assert "absent.csv does not exist" in commands.the_error(done)
