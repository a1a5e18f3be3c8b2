"""The HTML page of results, and the tables' Chinese columns."""

import base64
import csv
import dataclasses
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kanhe
from kanhe.assessment.result import AssessedDocument, Assessment, FieldDetail, Finding
from kanhe.documents.submission import Submission, Upload
from tests import forms
from tests.forms import CODE, ID_NUMBER, as_bytes

MARKUP = '<img src=x onerror="alert(1)">'
WHITE = as_bytes(Image.new("RGB", (400, 200), "white"))


def pictures(path):
    found = re.findall(r"data:image/webp;base64,([^\"]+)", path.read_text("utf-8"))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def is_painted(picture, box):
    return np.asarray(picture.crop(box).convert("L")).max() < 130


def case(name, decision="review", *documents, error=None):
    return Assessment(name, decision, None, error, [], list(documents), [], None)


def document(file="a.png", **values):
    return dataclasses.replace(AssessedDocument(file, 1, "other", None, {}, []), **values)


def in_memory(name, *contents):
    return Submission(name, tuple(Upload("a.png", Path("a.png"), data=each) for each in contents))


@pytest.fixture(scope="module")
def assessed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    forms.licence(法定代表人="王建国").image.save(folder / "licence.png")
    forms.card_front().image.rotate(90, expand=True).save(folder / "card.png")
    (folder / "m.csv").write_text("submission,file\ns0,lost.png\ns1,licence.png\ns1,card.png\n")
    submissions = kanhe.read_manifest(folder / "m.csv")
    with kanhe.Assessor("none", language="zh", workers=1) as assessor:
        return submissions, list(assessor.assess_all(submissions))


def test_an_id_card_is_upright_and_its_private_parts_are_hidden(assessed, tmp_path):
    submissions, results = assessed
    kanhe.export(results, path := tmp_path / "out.html", submissions=submissions, language="zh")
    text, (_, card), form = path.read_text("utf-8"), pictures(path), forms.card_front()
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]
    assert CODE in text and ID_NUMBER not in text and "44••••" in text
    assert card.size == form.image.size
    for part in ("number", "住址"):
        left, top, right, bottom = form.parts[part]
        assert is_painted(card, (left + 8, top + 8, right - 8, bottom - 8))
    assert not is_painted(card, form.parts["姓名"])


def test_documents_that_lie_different_ways_hide_each_other_s_numbers(tmp_path):
    number = {"account_number": FieldDetail((20, 20, 80, 60), 1)}
    quoting = Finding("expired", "low", "About 6222000011112222.", None)
    one = document(fields={"account_number": "6222000011112222"}, field_details=number)
    other = document(turns=1, hidden_boxes=[(120, 20, 180, 60)], findings=[quoting])
    results = [case("s", "review", one, other)]
    kanhe.export(results, path := tmp_path / "out.html", submissions=[in_memory("s", WHITE)])
    upright, turned = pictures(path)
    for picture in (upright, turned.rotate(-90, expand=True)):
        assert is_painted(picture, (20, 20, 80, 60)) and is_painted(picture, (340, 120, 380, 180))
    assert "6222000011112222" not in path.read_text("utf-8")
    red, _, blue = np.asarray(upright, int).transpose(2, 0, 1)
    assert all((part > 20).mean() > 0.02 for part in np.hsplit(red - blue, 4)), "marked all over"


def test_a_picture_that_is_not_available(tmp_path):
    (tmp_path / "white").write_bytes(WHITE)
    (tmp_path / "text").write_text("no picture")
    documents = [document(str(tmp_path / name)) for name in ("white", "text", "lost")]
    kanhe.export([case("s", "accept", *documents)], path := tmp_path / "out.html")
    assert (len(pictures(path)), path.read_text("utf-8").count("is not available")) == (1, 2)
    two_of_one_name = in_memory("s", WHITE, WHITE + b"\0")
    kanhe.export([case("s", "accept", document())], path, submissions=[two_of_one_name])
    assert not pictures(path)


def test_the_page_in_a_browser(assessed, chromium, tmp_path):
    submissions, results = assessed
    finding = Finding("expired", "low", MARKUP, (100, 50, 300, 100), MARKUP)
    hostile = document(kind=MARKUP, fields={MARKUP: MARKUP}, findings=[finding])
    many = [case(str(number), "accept") for number in range(1000)]
    kanhe.export(
        iter([*many, *results, case(MARKUP, "reject", hostile, error=MARKUP)]),
        path := tmp_path / "out.html",
        submissions=[*submissions, in_memory(MARKUP, WHITE)],
        language="zh",
    )
    page, seen = chromium.new_page(), []
    page.on("console", lambda message: seen.append(message.text))
    page.on("request", lambda request: request.url.startswith("data:") or seen.append(request.url))
    page.goto(path.as_uri())
    assert seen == [path.as_uri()]
    assert page.locator("nav b").all_inner_texts() == ["1003", "1", "1", "1", "1000"]
    assert page.locator("summary b").all_inner_texts()[:4] == [MARKUP, "s1", "s0", "0"]
    assert (page.locator("img").count(), page.locator("[open]").count()) == (3, 13)
    picture, box = (page.locator(each).first.bounding_box() for each in ("img", "g rect"))
    assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(0.25, abs=0.02)
    assert box["height"] / picture["height"] == pytest.approx(0.25, abs=0.03)
    page.locator("nav .resubmit").click()
    assert "文件 lost.png 不存在" in page.locator(".case:visible").inner_text()
    page.close()


def test_a_chinese_table_keeps_its_columns_and_gains_more(assessed, tmp_path):
    rows = {}
    for language in ("en", "zh"):
        kanhe.export(assessed[1], path := tmp_path / "out.csv", language=language)
        rows[language] = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))[-1]
    assert rows["en"].items() < rows["zh"].items()
    assert (rows["zh"]["系统结论"], rows["zh"]["证件名称"]) == ("需审核", "身份证人像面")
    assert "姓名：李明华" in rows["zh"]["识别内容"]
