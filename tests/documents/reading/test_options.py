"""Leaving out the scope, and asking for the text of other documents."""

import pytest

from tests import commands, forms

TERMS = {"一、": "双方本着平等互利的原则达成协议", "二、": "本协议自签字之日起生效"}


def test_no_scope_and_text(tmp_path):
    forms.licence(经营范围=("日用百货销售;金属制品加工及建筑", "模板")).image.save(
        tmp_path / "a.png"
    )
    (letter := forms.sheet_of((900, 500), "合作协议", TERMS, 60)).image.save(tmp_path / "b.png")

    def assess(*options):
        files = sorted(tmp_path.glob("*.png"))
        done = commands.kanhe(
            "assess", *files, "--model", "none", "--json", "--workers", 1, *options
        )
        (result,) = commands.json_lines(done)
        assert result["decision"] == "accept"
        return result["documents"]

    (full, silent), (brief, other) = assess(), assess("--no-scope", "--text")
    assert full["fields"].pop("scope") == "日用百货销售;金属制品加工及建筑模板"
    assert (brief["fields"], silent.get("lines", [])) == (full["fields"], [])
    title, *_, last = other["lines"]
    assert title["text"] == "合作协议" and last["text"].endswith(TERMS["二、"])
    assert last["box"][1:] == pytest.approx(letter.parts["二、"][1:], abs=12)
