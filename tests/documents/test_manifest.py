"""Manifests as people save them."""

import datetime
import logging
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kanhe._base.errors import InputError
from kanhe.assessment.export import write_csv
from kanhe.documents.manifest import read_manifest
from tests.forms import CODE, NAME

HEADER = ["submission", "file", "label", "submitted_at", "declared_name", "declared_code"]
ROWS = [
    ["s1", "files/执照.jpg", "0", "2024-05-21", NAME, CODE],
    ["s2", "files/b.jpg", "", "2024-06-03", "", ""],
    ["s1", "files/c.jpg", "1", "", "", ""],
]


def text(rows=(HEADER, *ROWS), delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def changed(*pairs):
    result = text()
    for old, new in pairs:
        result = result.replace(old, new)
    return result.encode()


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "manifest.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_manifest(tmp_path / "manifest.csv")

    return load


def test_a_clean_manifest(load, tmp_path):
    first, second = load(text())
    assert [(each.path, each.label) for each in first.uploads] == [
        (tmp_path / "files/执照.jpg", False),
        (tmp_path / "files/c.jpg", True),
    ]
    assert (first.label, first.submitted_at) == (True, datetime.date(2024, 5, 21))
    assert (first.declared.name, first.declared.code) == (NAME, CODE)
    assert (second.label, second.uploads[0].label) == (None, None), "an empty label is unknown"


VARIANTS = {
    "BOM and CRLF": text(end="\r\n").encode("utf-8-sig"),
    "old Mac": text(end="\r").encode(),
    "GBK": text().encode("gbk"),
    "UTF-16 with tabs": text(delimiter="\t").encode("utf-16"),
    "semicolons": ("sep=;\n" + text(delimiter=";")).encode(),
    "headings": text([[f" {each.upper().replace('_', ' ')} " for each in HEADER], *ROWS]).encode(),
    "title and empty rows": text([["商户清单", ""], [], HEADER, [""] * 6, *ROWS, []]).encode(),
    "Windows paths": changed(("files/", "files\\")),
    "decimal labels": changed((",0,", ",0.0,"), (",1,", ",1.0,")),
    "boolean labels": changed((",0,", ",FALSE,"), (",1,", ",True,")),
    "guarded code": changed((CODE, f'"=""{CODE}"""')),
    **{
        first: changed(("2024-05-21", first), ("2024-06-03", second))
        for first, second in [
            ("2024/5/21", "2024/6/3 14:05"),
            ("2024年5月21日", "2024 年 6 月 3 日"),
            ("20240521", "2024-06-03T23:30:00+08:00"),
            ("21.05.2024", "03.06.2024"),
            ("5/21/24", "6/3/24"),
            ("21 May 2024", '"June 3, 2024"'),
            ("45433", "45446.5"),
        ]
    },
}


@pytest.mark.parametrize("data", VARIANTS.values(), ids=VARIANTS)
def test_the_same_result_however_it_was_saved(load, data):
    assert load(data) == load(text())


def test_a_chinese_manifest_means_the_same_as_an_english_one(load):
    chinese = """申请编号,文件,类型,证件类型,是否伪造,商户 ID,提交时间,填报名称
    s1,a.jpg,个体,营业执照,真实,m1,2024年5月21日,恒信商行
    s1,b.jpg,个体,身份证（正面）,伪造,m1,,
    s2,c.jpg,公司,身份证国徽面,未知,m2,,"""
    english = """submission,file,类型,kind,label,merchant,submitted_at,declared_name
    s1,a.jpg,个体,business_licence,0,m1,2024-05-21,恒信商行
    s1,b.jpg,个体,id_card_front,1,m1,,
    s2,c.jpg,公司,id_card_back,,m2,,"""
    assert (found := load(chinese.encode("gbk"))) == load(english)
    assert [(each.error, each.merchant) for each in found] == [(None, "m1"), (None, "m2")]


def test_an_english_manifest_keeps_its_own_chinese_columns(load, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("kanhe"), "propagate", True)
    (only,) = load("提交编号,文件\nsubmission,file,类型,kind,商户\ns1,a.jpg,个体,护照,m1")
    assert (only.columns, only.uploads[0].kind) == ({"类型": "个体", "商户": "m1"}, "passport")
    assert [each.args[1:] for each in caplog.records] == [("商户", "merchant")]


def workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path)
    return read_manifest(path)


def test_xlsx_with_typed_cells(load, tmp_path):
    typed = [
        [*ROWS[0][:2], 0, datetime.datetime(2024, 5, 21), NAME, CODE],
        ROWS[1],
        [*ROWS[2][:2], True],
    ]
    assert workbook(tmp_path / "book.xlsx", [["Title"], HEADER, *typed]) == load(text())


def test_a_code_stored_as_a_number_in_xlsx(tmp_path):
    (only,) = workbook(tmp_path / "book.xlsx", [HEADER, [*ROWS[0][:5], 915001065771894426]])
    assert "row 2: declared_code was rounded by a spreadsheet" in only.error


def test_paths_from_another_computer(load, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "执照.jpg").touch()
    paths = [each.path for each in load(changed(("files/", "D:\\work\\files\\")))[0].uploads]
    assert paths == [each.path for each in load(text())[0].uploads]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CODE, "9.15001E+17", "row 2: declared_code was rounded by a spreadsheet"),
        (CODE, "915001065771894000", "row 2: declared_code was rounded by a spreadsheet"),
        (
            "2024-05-21",
            "05/06/2024",
            "row 2: submitted_at '05/06/2024' could have the day or the month",
        ),
        ("2024-05-21", "2024-02-30", "row 2: submitted_at '2024-02-30' is not a date"),
        ("2024-05-21", "May 2024", "is not a date"),
        (",1,", ",2,", "row 4: label '2' is not a label"),
        ("files/c.jpg", "", "row 4: file is empty"),
        (",1,,,", ",1,,Other Ltd,", "rows 2 and 4: one submission has two values of declared_name"),
        (NAME, "Smith, Jones", "row 2: it has more cells than the header"),
    ],
)
def test_a_bad_row_is_named_and_spoils_only_its_submission(load, old, new, message):
    first, second = load(changed((old, new)))
    assert message in first.error
    assert second.error is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("submission,picture\ns1,a.jpg\n", "has no column 'file'$"),
        ("submission,file\n", "has no rows"),
        ("submission,file,File\ns1,a,b\n", "two columns are called 'file'"),
        ('submission,file\ns1,"a.jpg\ns2,b.jpg\n', "a quote in row 2 is never closed"),
        (b"PK\3\4 broken", "is not readable CSV or xlsx"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx or CSV"),
    ],
)
def test_a_manifest_that_cannot_be_used(load, data, message):
    with pytest.raises(InputError, match=message):
        load(data)


def column(load, name, *cells):
    rows = [f's{number},a.jpg,"{cell}"' for number, cell in enumerate(cells)]
    return load("\n".join([f"submission,file,{name}", *rows]))


@pytest.mark.parametrize(
    "cells",
    [
        ("26/12/01",),
        ("24/5/21", "21/05/2024"),
        ("24-05-21 14:05", "24-02-30"),
        ("21.05.24",),
        ("240521",),
        ("240521 1405",),
        ("24 5 21",),
        ("03 06 2024",),
        ("Mon 03/06/2024",),
    ],
)
def test_a_date_that_could_be_two_days_is_refused(load, cells):
    assert "write it as 2024-05-21" in column(load, "submitted_at", *cells)[0].error


@pytest.mark.parametrize(
    "cell",
    ["24年5月21日", "21-May-24", "2024 05 21", "202405211405", "Tue 21/5/2024", "5/21/24 9:30"],
)
def test_a_date_that_can_be_one_day_is_read(load, cell):
    assert column(load, "submitted_at", cell)[0].submitted_at == datetime.date(2024, 5, 21)


@pytest.mark.parametrize("name", ["NULL", "#N/A", "nan", "-", "#REF!", "<NA>"])
def test_rows_with_no_real_submission_never_merge(load, name):
    found = load(f"submission,file\n{name},a.jpg\ns1,b.jpg\n{name},c.jpg")
    assert [each.id for each in found] == ["row 2", "s1", "row 4"]
    assert [name in (each.error or "") for each in found] == [True, False, True]


def test_a_year_has_at_least_two_digits_and_so_shows_the_column_s_order(load):
    found = column(load, "submitted_at", "26/12/1", "24/5/21")
    assert [str(each.submitted_at) for each in found] == ["2026-12-01", "2024-05-21"]


def test_a_formula_s_error_is_no_merchant(load):
    assert "is a spreadsheet's error" in column(load, "merchant", "#REF!")[0].error


def test_spellings_of_a_merchant_are_one_merchant(load):
    found = column(load, "merchant", "M17", "m17", "Ｍ17", "m18")
    assert [each.merchant for each in found] == ["M17", "M17", "M17", "m18"]


@given(st.text("'=+-0123456789a", min_size=2, max_size=20) | st.from_regex(r"\A'?[0-9]{12,20}\Z"))
def test_what_kanhe_exports_is_read_back_as_it_was(tmp_path_factory, value):
    with (path := tmp_path_factory.getbasetemp() / "exported.csv").open("wb") as file:
        write_csv([("submission", "file", "reference"), ("s1", "a.jpg", value)], file)
    assert read_manifest(path)[0].columns == {"reference": value}


def test_a_workbook_that_is_huge_inside_is_refused(tmp_path):
    workbook(plain := tmp_path / "plain.xlsx", [HEADER, ROWS[0]])
    for ending, cause in (
        (b" " * (40 << 20), "unpacks to 40 MiB"),
        (b'<row r="2000000000"/>', "spans more than"),
    ):
        with (
            zipfile.ZipFile(plain) as old,
            zipfile.ZipFile(tmp_path / "huge.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
        ):
            for name in old.namelist():
                data = old.read(name)
                if "sheet2" in name:
                    data = data.replace(b"</sheetData>", ending + b"</sheetData>")
                new.writestr(name, data)
        with pytest.raises(InputError, match=cause):
            read_manifest(tmp_path / "huge.xlsx")
