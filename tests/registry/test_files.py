"""Registry files as people save them, and the index that is made from them."""

import contextlib
import datetime
import os
import tracemalloc

import openpyxl
import pytest

from kanhe import KanheError
from kanhe.registry import open_registry
from kanhe.registry.businesses import Business, RegistryUnavailable, standing
from tests.forms import CODE, NAME

LISTED = Business(CODE, "", NAME, "李明华", "2018-05-21", "存续")
HEADER, ROW = (
    "credit_code,name,representative,established,status",
    f"{CODE},{NAME},李明华,{{}},存续",
)
PLAIN = f"{HEADER}\n{ROW.format('2018-05-21')}\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("KANHE_HOME", str(tmp_path / "home"))
    (tmp_path / "registry.csv").write_text(PLAIN)
    return tmp_path / "registry.csv"


def found(path, code=CODE, **options):
    with contextlib.closing(open_registry(path, **options)) as registry:
        return registry.with_code(code)


def indexes(path):
    return list(path.parent.glob("home/cache/registries/*/*.sqlite"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            f"企业名录\n\n统一社会信用代码,企业名称,法定代表人,成立日期,登记状态\n{ROW.format('2018年5月21日')}",
            "gbk",
        ),
        (PLAIN.replace(",", "\t").replace(CODE, CODE.lower()), "utf-16"),
        (f"{HEADER}\n{ROW.format('20180521')}".replace(CODE, f'="{CODE}"'), "utf-8-sig"),
        (f"{HEADER}\n{ROW.format('21/05/2018')}\n合计,1\n", "utf-8"),
    ],
)
def test_other_forms_of_the_table_give_the_same_row(path, text, encoding):
    path.write_text(text, encoding)
    assert found(path) == [LISTED]


def test_a_heading_that_is_not_known_is_pointed_out(path, caplog):
    path.write_text(PLAIN.replace("representative", "老板"))
    assert not found(path)[0].representative
    assert "no values for representative" in caplog.text and "老板" in caplog.text


def test_a_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active.append(
        ["公司名称", "经营状态", "法人", "成立日期", "统一社会信用代码", "注册号"]
    )
    workbook.active.append(
        [NAME, "存续", "李明华", datetime.date(2018, 5, 21), CODE, 450500200031050]
    )
    workbook.save(path := path.with_suffix(".xlsx"))
    assert found(path) == found(path, "450500200031050") != []
    assert found(path)[0].established == "2018-05-21"


def test_bad_rows_are_named_at_every_start_without_their_content(path, caplog):
    other = "示例市永泰食品有限公司"
    path.write_text(f"{HEADER}\n{ROW.format('05/06/2018')}\n9.14403E+17,{other},王芳,,歇业\n")
    for _ in range(2):
        caplog.clear()
        with contextlib.closing(open_registry(path)) as registry:
            assert registry.with_name(f" {other}") == [Business("", "", other, "王芳", "", "歇业")]
            assert registry.with_code(CODE)[0].established == "05/06/2018"
        for cause in ("row 3: it has a code that was rounded", "row 3: it has a status", "row 2"):
            assert cause in caplog.text
        assert not [each for each in (other, "王芳", CODE) if each in caplog.text]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name\nx\n", "no column 'credit_code'"),
        (HEADER, "no rows"),
        (f"{HEADER}\n9.1E+17", "round"),
    ],
)
def test_a_useless_file_is_refused(path, text, cause):
    path.write_text(text)
    with pytest.raises(KanheError, match=cause):
        open_registry(path)
    assert not list(path.parent.glob("home/cache/registries/*/index*"))


def test_the_index_is_private_is_made_once_and_follows_its_source(path):
    with contextlib.closing(open_registry(path)) as registry:
        (index,) = indexes(path)
        made = index.stat()
        assert found(path) == [LISTED] and index.stat().st_ino == made.st_ino
        assert not [each for each in (CODE, NAME, "李明华") if each.encode() in index.read_bytes()]
        assert not [each for each in path.parent.glob("home/**/*") if each.stat().st_mode & 0o077]
        written = path.stat()
        path.write_text(PLAIN.replace("存续", "注销"))
        os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
        registry.refresh()
        assert registry.with_code(CODE)[0].status == "注销"
        path.write_text("nonsense")
        for _ in range(2):
            with pytest.raises(KanheError, match="no column"):
                registry.refresh()
        assert registry.with_code(CODE)[0].status == "注销"
    path.unlink()
    (later := path.with_name("later.csv")).write_text(PLAIN)
    assert found(later) == [LISTED] and not index.exists()


def test_a_cache_that_cannot_be_written_never_gives_old_rows(path, caplog):
    assert found(path, cache=False) == [LISTED] and not indexes(path)
    found(path)
    (index,) = indexes(path)
    index.with_suffix(".partial").mkdir()  # Permissions would not stop root.
    path.write_text(PLAIN.replace("李明华", "王芳"))
    assert found(path)[0].representative == "王芳" and "cannot be kept" in caplog.text


def test_a_damaged_index_is_made_again(path):
    path.write_text(PLAIN + "".join(f"91{number:015}X,名称{number}\n" for number in range(2000)))
    found(path)
    (index,) = indexes(path)
    index.write_bytes((whole := index.read_bytes())[:100])
    assert found(path) == [LISTED]
    with contextlib.closing(open_registry(path)) as registry:
        index.write_bytes(whole[:100])
        with pytest.raises(RegistryUnavailable, match="damaged"):
            registry.with_code(CODE)
        registry.refresh()
        assert registry.with_code(CODE) == [LISTED]


def test_memory_does_not_grow_with_the_file(path):
    def peak(rows):
        path.write_text(PLAIN + "".join(f"91{n:015}X,{NAME * 30}{n}\n" for n in range(rows)))
        tracemalloc.start()
        try:
            assert found(path, f"91{rows - 1:015}X")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5000) + (2 << 20) > peak(15_000)


@pytest.mark.parametrize(
    ("expected", "statuses"),
    [
        (
            "open",
            "存续 在业 开业 迁出 存续（在营、开业、在册） 在营（开业）企业 Active 存续(未注销)",
        ),
        (
            "closed",
            "注销 已注销 吊销 吊销，未注销 吊销，已注销 撤销 撤销登记 责令关闭 注销企业 Revoked",
        ),
        ("unknown", "停业 歇业 清算 非正常户 经营异常 未开业 撤销注销 inactive 1 ? 其他"),
    ],
)
def test_statuses(expected, statuses):
    assert {each: standing(each) for each in statuses.split()} == dict.fromkeys(
        statuses.split(), expected
    )
