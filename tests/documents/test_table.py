"""Tables of any size, read as a stream."""

import tracemalloc

import pytest

from kanhe._base.errors import InputError
from kanhe.documents.manifest.table import iter_table

ALIASES = {"统一社会信用代码": "code", "代码": "code", "Company Name": "name"}


@pytest.fixture
def rows(tmp_path):
    def rows(data, limit=None):
        (path := tmp_path / "table.csv").write_bytes(data)
        return iter_table(path, "the registry", ["code"], ALIASES, limit)

    return rows


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("代码,company name", {"code": "a", "name": "b"}),
        ("代码,code", {"代码": "a", "code": "b"}),
        ("代码,统一社会信用代码", {"代码": "a", "code": "b"}),
    ],
)
def test_the_usual_heading_wins_and_then_the_first_alias(rows, header, cells):
    assert [row.cells for row in rows(f"{header}\na,b\n{header}\n".encode())] == [cells]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_chinese_after_megabytes_of_ascii_is_read_in_little_memory(rows, encoding):
    plain = f"1,{'a' * 2000}\n" * 3000
    found = rows(f'"code",name\n{plain}2,云杉商贸\n'.encode(encoding))
    tracemalloc.start()
    last = max(found, key=lambda row: row.number)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (last.number, last.cells["name"]) == (3002, "云杉商贸")
    assert peak < 4 << 20


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"name\na\n", "the registry .* has no column 'code'"),
        (b'code\n1\n"2\n' + b"3\n" * 100_000, "a quote in row 3 is never closed"),
        (b"code\n" + "云杉\n".encode() * 6000 + "云杉\n".encode("gbk"), "is not UTF-8"),
        (b"code\n" + b"1\n" * (1 << 20), "larger than the limit of 1 MiB"),
    ],
    ids=["column", "quote", "two encodings", "size"],
)
def test_a_fault_is_named(rows, data, message):
    with pytest.raises(InputError, match=message):
        list(rows(data, 1 << 20))
