"""With the language "zh", a merchant or a reviewer reads no English."""

import copy
import re

import pytest
from PIL import Image

import kanhe
from kanhe._base.languages import in_language
from kanhe._base.processes.workers import WorkerLost, Workers
from kanhe.assessment.reasons import CHECKS
from kanhe.assessment.rules import RULES
from kanhe.cli._tables import print_assessment
from kanhe.documents import glossary
from kanhe.documents.kinds import all_kinds
from kanhe.documents.limits import MAX_FILE_BYTES
from tests import forms
from tests.forms import as_bytes

DOT = Image.new("L", (8, 8))
LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
FILES = {
    "是空文件": b"",
    "不是图片": b"hello",
    "已损坏或不完整，": as_bytes(Image.effect_noise((99, 99), 50))[:900],
    "不完整的 PDF": b"%PDF-1.4\nnothing",
    "OFD 文档": b"PK\3\4....OFD.xml",
    "HEIC 图片": b"\0\0\0\x18ftypheic" + bytes(40),
    "设有密码": forms.pdf_with_text(DOT, {}).replace(b"trailer<<", b"trailer<<" + LOCK),
    "有 31 页": as_bytes(DOT, "TIFF", save_all=True, append_images=[DOT] * 30),
    "亿像素": forms.pdf_with_text(DOT, {}).replace(b"8/Height 8", b"20000/Height 20000"),
}
ROWS = {
    "不存在": ["没有"],
    "是文件夹": ["."],
    "路径无效": ["0/0"],
    "大小上限": ["大"],
    "有 51 个文件": [str(number) for number in range(51)],
    "文件路径为空": [""],
    "另一台电脑": ["Z:\\图\\甲"],
    "不是有效的标签": ["0,也许"],
    "不是已知的证件类型": ["0,,身份证"],
    "不是有效的日期": ["0,,,昨天"],
    "日在前还是月在前": ["0,,,03/06/2024"],
    "哪几位是年份": ["0,,,240521"],
    "舍入": ["0,,,,9.15E+17"],
    "公式错误": ["0,,,,#REF!"],
    "填报代码不一致": ["0,,,,1", "1,,,,2"],
    "标签矛盾": ["0,1,,,,0"],
    "比表头多": ["0,,,,,,多"],
}


def english(text):
    """Words with small letters. The names of formats and units do not count."""
    return set(re.findall("[A-Za-z]*[a-z][A-Za-z]*", text)) - {"WebP", "MiB"}


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none", language="zh", workers=1) as assessor:
        yield assessor


def test_bad_files_and_rows_are_explained_in_chinese(assessor, tmp_path):
    for number, data in enumerate(FILES.values()):
        (tmp_path / str(number)).write_bytes(data)
    with (tmp_path / "大").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    cases = {cause: [number] for number, cause in enumerate(FILES)} | ROWS
    rows = [f"{cause},{row}" for cause, rows in cases.items() for row in rows]
    header = "提交编号,文件,标签,类型,提交日期,填报代码,提交标签"
    (tmp_path / "表").write_text("\n".join([header, *rows]), "utf-8")
    results = list(assessor.assess_all(kanhe.read_manifest(tmp_path / "表")))
    assert len(results) == len(cases)
    for each in results:
        assert each.submission in each.to_dict()["error"]
        assert not english(each.error + "".join(one.reason for one in each.unchecked))


def test_a_crash_is_explained_in_both_languages():
    with Workers("tests.base.worker_tasks:task", count=1, seconds=60) as workers:
        error = workers.submit(b"crash").exception()
    assert isinstance(error, WorkerLost)
    for each in (error, copy.deepcopy(error)):  # A cluster copies errors in the same way.
        assert "crashed" in in_language(each, "en")
        assert "崩溃" in in_language(each, "zh")


@pytest.mark.parametrize(
    ("code", "detail", "chinese"),
    [
        ("field_unreadable", "credit_code", "：统一社会信用代码。"),
        ("document_missing", "id_card_front / passport", "：身份证人像面或护照。"),
        ("mrz_check_failed", "birth_date, composite", "：出生日期、综合校验位。"),
        ("kind_mismatch", "passport", "应为护照，"),
        ("editing_software", "Paint, Pro", "由 Paint, Pro 保存"),
    ],
)
def test_identifiers_in_a_message_are_translated(code, detail, chinese):
    rule = RULES[code]
    assert chinese in rule.message(rule(detail=detail), "zh")
    assert detail in rule.message(rule(detail=detail), "en")


def test_the_glossary_knows_every_kind_needed_field_and_check():
    kinds = all_kinds()
    fields = [name for kind in kinds.values() for group in kind.needs for name in group]
    assert not english(" ".join(glossary.term(each, "zh") for each in (*kinds, *fields, *CHECKS)))


def test_a_plug_in_adds_terms_and_changes_none(monkeypatch):
    monkeypatch.setattr(glossary, "_CHINESE", dict(glossary._CHINESE))
    assert glossary.term("tobacco", "zh") == "tobacco"
    glossary.add_terms({"tobacco": "烟草证", "passport": "通行证"})
    assert [glossary.term(each, "zh") for each in ("tobacco", "passport")] == ["烟草证", "护照"]


def test_the_terminal_s_table(assessor, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "执照").write_bytes(as_bytes(forms.licence(法定代表人="王建国")))
    (tmp_path / "身份证").write_bytes(as_bytes(forms.card_front()))
    print_assessment(assessor.assess(["执照", "身份证", "没有"]), "zh")
    shown = capsys.readouterr().out
    assert all(each in shown for each in ("执照：需审核", "统一社会信用代码", "姓名", "不存在"))
    assert not english(shown)
