"""Manifests as people save them."""

import datetime

import openpyxl
import pytest

from kanhe._base.errors import InputError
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
