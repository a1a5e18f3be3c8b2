"""What `assess` takes: paths, bytes and file objects, and the names of languages."""

import io
import os

import pytest

import kanhe
from kanhe._base.languages import language_named
from kanhe.documents.submission import Submission
from tests import commands, forms


def test_paths_bytes_and_file_objects_give_the_same_fields(tmp_path):
    (path := tmp_path / "card.png").write_bytes(data := forms.as_bytes(forms.card_front()))
    (just_written := io.BytesIO()).write(data)
    with kanhe.Assessor("none", workers=1) as assessor, path.open("rb") as file:
        (expected,) = assessor.assess(path).documents
        for each in (data, memoryview(data), just_written, file):
            assert [found.fields for found in assessor.assess(each).documents] == [expected.fields]
        mixed = assessor.assess([data, file, b"", path, bytearray(data)])
    assert [each.file for each in mixed.documents] == ["file-1", str(path), str(path), "file-5"]
    assert (mixed.submission, mixed.error) == ("file-1", "the file file-3 is empty")


def test_a_pipe_is_read_to_its_end():
    reading, writing = os.pipe()
    os.write(writing, b"content")
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        assert Submission.of_files(pipe).uploads[0].data == b"content"


def test_content_over_the_limit_is_an_error_in_the_result():
    class Endless(io.RawIOBase):
        def read(self, size):
            return bytes(size)

    result = kanhe.assess(Endless(), model=None, language="zh-CN")
    assert (result.decision, result.error) == ("resubmit", "文件 file-1 超过了 100 MiB 的大小上限")


def test_what_is_not_a_readable_binary_file_is_refused(tmp_path):
    (closed := io.BytesIO()).close()
    with (tmp_path / "a").open("wb") as written:
        causes = {"text mode": io.StringIO("a"), "closed": closed, "for reading": written}
        for cause, given in (causes | {"not int": [7], "not NoneType": None, "one": []}).items():
            with pytest.raises(kanhe.KanheError, match=cause):
                Submission.of_files(given)


def test_the_names_of_languages():
    assert {language_named(each) for each in ("zh", "zh-CN", "ZH_cn", "zh-Hans-CN")} == {"zh"}
    assert {language_named(each) for each in ("EN", "en-US", "en_GB.UTF-8")} == {"en"}
    for each in ("fr", "zhx", "", None):
        with pytest.raises(kanhe.KanheError, match="the language must be"):
            kanhe.Assessor("none", language=each)


def test_other_reading_options_do_not_share_a_cached_reading(tmp_path, monkeypatch):
    monkeypatch.setenv("KANHE_HOME", str(tmp_path))
    forms.card_front().image.save(card := tmp_path / "card.png")
    commands.kanhe("assess", card, "--model", "none", "--no-scope", "--text", "--workers", 1)
    kanhe.assess(card, model=None, scope=False)
    endings = {each.name[64:] for each in tmp_path.glob("cache/readings-*/*/*")}
    assert endings == {"-no-scope-text", "-no-scope"}
