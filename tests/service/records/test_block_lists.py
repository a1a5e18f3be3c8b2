"""Block lists, from the command line, the API and verdicts, on each database."""

import json
import subprocess

import pytest

from kanhe.service import block_lists
from kanhe.service.storage import backups, erasure, schema
from kanhe.service.storage.store import Store
from tests import commands, forms
from tests.forms import CODE, ID_NUMBER

OTHER = {
    "统一社会信用代码": "91350100M000100Y43",
    "名称": "示例市永泰食品有限公司",
    "法定代表人": "王芳",
}
COPY = ("copy.jpg", forms.as_bytes(forms.licence().image.resize((720, 792)), "JPEG", quality=60))


@pytest.fixture(autouse=True)
def empty_lists(server):
    server.store.rows(schema.blocks.delete())


def blocked(answer):
    findings = (each for document in answer.json()["documents"] for each in document["findings"])
    return {each["code"]: each for each in findings if each["code"].endswith("_blocked")}


def admin(server, *words, lines="", status=0):
    command = [*commands.KANHE, "admin", "block", *map(str, words)]
    done = subprocess.run(
        command, env=server.environment, input=lines, capture_output=True, text=True
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return commands.the_error(done) if status else done.stdout


def sources(store):
    return [each.source for each in block_lists.page(store, 0, 100)]


def test_numbers_from_the_command_line(server, files, tmp_path):
    assert admin(server, "add", "code", lines=f"{CODE.lower()}\r\n\n") == "Added 1 entries.\n"
    first_generation, table = ID_NUMBER[:6] + ID_NUMBER[8:17], tmp_path / "ids.csv"
    table.write_text(f"姓名,身份证号\n甲,{first_generation}\n乙,{ID_NUMBER[:-3]}000\n", "gbk")
    error = admin(server, "import", "id_number", table, status=1)
    assert "row 3" in error and ID_NUMBER[:-3] not in error and len(sources(server.store)) == 1
    table.write_text(f"姓名,身份证号\n甲,{first_generation}\n", "gbk")
    admin(server, "import", "id_number", table)

    answer = server.submit(files["licence"], files["card"])
    assert blocked(answer).keys() == {"code_blocked", "id_number_blocked"}
    assert all(each["box"] and each["severity"] == "high" for each in blocked(answer).values())
    assert answer.json()["decision"] == "review"
    words = (*commands.CHECKS_ALONE, files["card"], "--block-lists", "--json", "--workers", 1)
    assert "id_number_blocked" in commands.kanhe(*words, env=server.environment).stdout
    stored = (
        server.stored_bytes()
        + repr(
            [server.store.rows(each.select()) for each in (schema.blocks, schema.trail)]
        ).encode()
    )
    assert not [each for each in (CODE, ID_NUMBER, first_generation) if each.encode() in stored]

    code, _ = map(json.loads, admin(server, "list").splitlines())
    admin(server, "remove", "entry", code["id"])
    admin(server, "remove", "id_number", lines=ID_NUMBER)
    assert not blocked(server.submit(files["licence"], files["card"]))


def test_a_file_is_recognised_when_saved_again_and_its_layout_is_not(server, files, tmp_path):
    admin(server, "add", "file", files["licence"])
    assert blocked(server.submit(COPY)).keys() == {"document_blocked"}
    assert blocked(server.submit(files["forged"])).keys() == {"document_like_blocked"}
    assert not blocked(server.submit(("a.png", forms.as_bytes(forms.licence(**OTHER)))))
    (tmp_path / COPY[0]).write_bytes(COPY[1])
    admin(server, "remove", "file", tmp_path / COPY[0])
    assert not sources(server.store) and not server.store.count(schema.block_marks)


def test_a_long_list_is_added_and_removed_in_parts(server):
    given = [("", f"{number:015}") for number in range(4500)]
    entries = block_lists.numbers(server.store, "code", given)
    assert [block_lists.add(server.store, each, "operator") for each in (entries[:7], entries)] == [
        7,
        4493,
    ]
    assert block_lists.remove_numbers(server.store, entries, "operator") == 4500


def test_the_api(server, files):
    def post(path, kind, *values):
        return server.api.post(f"/v1/blocks{path}", json={"kind": kind, "values": values}).json()

    case = server.submit(files["licence"]).json()["id"]
    assert [post("", "code", CODE, CODE), post("", "code", CODE)] == [{"added": 1}, {"added": 0}]
    assert "value 2 is not a credit code" in post("", "code", CODE, ID_NUMBER[1:])["detail"]
    assert "does not exist" in post("", "case", "0" * 32)["detail"]
    assert post("", "case", case) == {"added": 1}
    assert blocked(server.submit(COPY))["document_blocked"]["other_submission"] == case
    first = server.api.get("/v1/blocks", params={"limit": 1}).json()
    rest = server.api.get("/v1/blocks", params={"after": first["next"]}).json()
    assert [each["case"] for each in first["items"] + rest["items"]] == [None, case]
    server.api.delete(f"/v1/assessments/{case}")
    assert post("/removals", "case", case) == {"removed": 1}
    path = f"/v1/blocks/{first['items'][0]['id']}"
    assert [server.api.delete(path).status_code for _ in range(2)] == [200, 404]


def test_a_forged_verdict_blocks_until_it_is_reopened_or_erased(server, files, tmp_path):
    console, store = server.console("judge", "admin"), server.store
    declared = {"merchant": "forger", "declared_person": "王芳"}
    case = server.submit(files["card"], files["licence"], **declared).json()["id"]

    def decide(**form):
        console.send_form(f"/console/cases/{case}/reopen")
        assert not sources(store)
        console.send_form(f"/console/cases/{case}/verdict", reason="other", **form)
        return sources(store)

    assert decide(outcome="forged") == ["verdict"] * 2
    assert decide(outcome="genuine") == []
    assert decide(outcome="forged", file="1") == ["verdict"]
    assert blocked(server.submit(COPY)) and not blocked(server.submit(files["card"]))
    assert "removed from a block list" in console.get("/console/trail").text

    store.rows(schema.cases.update().where(schema.cases.c.token == case).values(created=0))
    assert erasure.erase_older_than(store, 30) == 1 and blocked(server.submit(COPY))
    backups.back_up(store, tmp_path / "backup", None, "operator")
    where = {"folder": tmp_path / "new", "database": None, "keys": None}
    backups.restore(tmp_path / "backup", None, actor="operator", **where)
    with Store(tmp_path / "new") as restored:
        assert sources(restored) == ["verdict"] and restored.count(schema.block_marks)
    erasure.erase_merchant(store, "forger", "operator")
    assert not sources(store) and not blocked(server.submit(COPY))
