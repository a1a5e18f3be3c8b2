"""Seeded fuzzing of the parsers, and properties of the checksums."""

import contextlib
import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kanhe._base.errors import InputError
from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document
from kanhe.documents.geometry import Strip
from kanhe.documents.kinds import all_kinds
from kanhe.documents.loading import load_pages
from kanhe.documents.manifest import read_manifest
from kanhe.documents.manifest.dates import DateColumn
from kanhe.documents.ocr.recognition import Glyph, Spelling
from kanhe.documents.reading import mrz, text_reading
from kanhe.documents.reading.page_text import PageText, tidy
from kanhe.documents.submission import Declared
from kanhe.documents.values import identifiers
from kanhe.documents.values.dates import DATE, date_of
from kanhe.documents.values.names import name_match, typed
from tests import forms
from tests.documents.test_identity_documents import TD1, TD3
from tests.documents.test_manifest import text as clean_manifest

CODE_ALPHABET = "0123456789ABCDEFGHJKLMNPQRTUWXY"
_LABELS = """
营业执照 食品经营许可证 居民身份证 永久居留 统一社会信用代码 注册号 名称 名 称 类型 法定代表人
成立日期 营业期限 经营范围 住所 许可证编号 有效期至 经营者名称 姓名 性别 民族 出生 住址
公民身份号码 签发机关 有效期限 长期 至 *** 男 李明华 二〇一八年五月二十一日 2020.02.29 ( ·
"""
WORDS = [
    *_LABELS.split(),
    *(forms.CODE, forms.NAME, forms.ID_NUMBER, "JY14499990012342", "2018年13月41日", *TD1, *TD3),
]
LINES = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), min_size=1, max_size=3).map("".join)
PLACED = st.tuples(LINES, st.integers(0, 4), st.integers(0, 12))


@given(
    st.text(CODE_ALPHABET, min_size=8, max_size=8),
    st.integers(0, 17),
    st.sampled_from(CODE_ALPHABET),
)
def test_any_one_changed_character_fails_the_credit_code(body, place, character):
    code = forms.credit_code("91449999" + body)
    assert identifiers.is_credit_code(code) and identifiers.has_organisation_code(code)
    assert identifiers.is_credit_code(code[:place] + character + code[place + 1 :]) == (
        code[place] == character
    )


@given(st.dates(datetime.date(1900, 1, 1), datetime.date(2199, 12, 31)))
def test_every_day_in_every_spelling(day):
    def words(number):
        tens, units = divmod(number, 10)
        return ("", "十", "二十", "三十")[tens] + " 一二三四五六七八九"[units].strip()

    year = str(day.year).translate(str.maketrans("0123456789", "〇一二三四五六七八九"))
    for spelled in (
        f"{day:%Y年%m月%d日}",
        f"{day.year}.{day.month}.{day.day}",
        f"{year}年{words(day.month)}月{words(day.day)}日",
    ):
        assert date_of(DATE.search(spelled)) == day == DateColumn([])(spelled)


@given(st.dates(datetime.date(1900, 1, 1), datetime.date(2199, 12, 31)), st.sampled_from("〇○零O"))
def test_every_day_with_the_short_words_for_twenty_and_thirty(day, zero):
    digits = f"{zero}一二三四五六七八九"

    def words(number):
        tens, units = divmod(number, 10)
        return ("", "十", "廿", "卅")[tens] + digits[units] * bool(units)

    year = "".join(digits[int(each)] for each in str(day.year))
    assert date_of(DATE.search(f"{year}年{words(day.month)}月{words(day.day)}日")) == day


@given(st.text(), st.text())
def test_any_text_may_be_compared_and_checked(one, other):
    assert name_match(typed(one), typed(one)) in ("same", "unknown")
    assert (name_match(typed(one), typed(other)) == "same") == (
        name_match(typed(other), typed(one)) == "same"
    )
    assert not (identifiers.is_credit_code(one) or identifiers.is_id_number(one)) or len(one) in (
        15,
        18,
    )
    assert len(mrz.names(one)) == 2


@settings(max_examples=400)
@given(st.lists(PLACED, min_size=1, max_size=14), st.text(max_size=20))
def test_no_arrangement_of_words_breaks_a_reader(placed, declared):
    """The recogniser is replaced by one that reads back the text that was placed on the page."""
    texts = {Strip(x * 150 + 14 * len(t), y * 45, 28 * len(t) + 1, 30, 0): t for t, x, y in placed}

    def glyphs(strip):
        text = texts.get(strip, placed[0][0])
        return [Glyph(character, 0.95, (i + 0.5) / len(text)) for i, character in enumerate(text)]

    def spell(strip, alphabet, stretch):
        return [Spelling({c if c in alphabet else "?": 1.0}, at) for c, _, at in glyphs(strip)]

    page_text = PageText(np.zeros((8, 8, 3), np.uint8), list(texts))
    for line in page_text.lines:
        line.glyphs = tidy(glyphs(line.strip))
    page_text.skimmed = [line for line in page_text.lines if line.text]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kanhe.documents.reading.page_text.read", lambda *_: [])
        patch.setattr(text_reading, "read", lambda strip, stretch: glyphs(strip))
        patch.setattr("kanhe.documents.kinds._company.detect_within", lambda *_: [])
        for module in ("text_reading", "code_reading", "mrz_reading"):
            patch.setattr(
                f"kanhe.documents.reading.{module}.views", lambda _, strip: [(strip, 1)] * 6
            )
        for module in ("code_reading", "mrz_reading"):
            patch.setattr(f"kanhe.documents.reading.{module}.spell", spell)
        read = {name: kind.read(page_text) for name, kind in all_kinds().items()}
    documents = [Document(name, fields) for name, fields in read.items() if fields is not None]
    checks = Checks(documents, Declared(declared, declared, declared), forms.TODAY)
    assert len(checks.by_document) == len(documents)
    assert all(
        field.value and field.confidences for each in documents for field in each.fields.values()
    )


EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6),
        st.integers(0, 6),
        st.binary(max_size=4) | st.text(',;"\n/\\0.-E+', max_size=5).map(str.encode),
    ),
    max_size=6,
)


def edited(data, edits):
    for place, length, inserted in edits:
        place %= len(data) + 1
        data = data[:place] + inserted + data[place + length :]
    return data


@settings(max_examples=300)
@given(EDITS)
def test_a_mangled_manifest_is_read_or_refused(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "mangled.csv"
    path.write_bytes(edited(clean_manifest().encode(), edits))
    with contextlib.suppress(InputError):
        assert all(each.error or each.uploads for each in read_manifest(path))


@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=2, max_size=12))
def test_chinese_survives_in_utf8_and_gbk(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "encoded.csv"
    for encoding in ("utf-8", "gbk"):
        path.write_bytes(
            f"submission,file,declared_name\ns1,a.jpg,{name}有限公司\n".encode(encoding)
        )
        assert read_manifest(path)[0].declared.name == f"{name}有限公司"


@settings(max_examples=200)
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "PDF"]), EDITS)
def test_a_mangled_picture_is_loaded_or_refused(format, edits):
    data = edited(forms.as_bytes(forms.Image.new("RGB", (24, 16), "red"), format), edits)
    with contextlib.suppress(InputError):
        assert all(page.pixels.dtype == np.uint8 and page.pixels.size for page in load_pages(data))
