"""The pixels of a page: its fonts and its size."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import kanhe
from kanhe.documents.loading import load_pages
from tests.forms import CODE, NAME, as_bytes

ROWS = {
    "统一社会信用代码": CODE,
    "名称": NAME,
    "类型": "有限责任公司",
    "法定代表人": "李明华",
    "成立日期": "2018年05月21日",
}


def typed_pdf(font, encoding, codec, size, page="842 595"):
    """A licence as text, in a font that the file only names."""
    texts = [(330, 500, 40, "营业执照")]
    for row, (label, value) in enumerate(ROWS.items()):
        y = 420 - 2.5 * size * row
        texts += [(80, y, size, label), (80 + 10 * size, y, size, value)]
    drawing = "\n".join(
        f"BT /F {height} Tf {x} {y} Td <{text.encode(codec).hex()}> Tj ET"
        for x, y, height, text in texts
    )
    characters = {ord(each) for *_, text in texts for each in text}
    pairs = " ".join(f"<{each:04x}> <{each:04x}>" for each in sorted(characters))
    meanings = f"begincmap {len(characters)} beginbfchar {pairs} endbfchar endcmap"
    ordering, extra = ("Identity", "/ToUnicode 6 0 R") if encoding == "Identity-H" else ("GB1", "")
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {page}]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        f"<</Type/Font/Subtype/Type0/BaseFont/{font}/Encoding/{encoding}{extra}/DescendantFonts["
        f"<</Type/Font/Subtype/CIDFontType2/BaseFont/{font}/W[1 95 500 814 907 500]"
        f"/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 2>>>>]>>",
        f"<</Length {len(meanings)}>>stream\n{meanings}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none", workers=1, cache=False) as assessor:
        yield assessor


@pytest.mark.parametrize(
    "font",
    [
        ("STSong-Light", "UniGB-UCS2-H", "utf-16-be", 14),
        ("SimSun", "GBK-EUC-H", "gbk", 8),
        ("#CB#CE#CC#E5", "GBK-EUC-H", "gbk", 10),  # 宋体
        ("FangSong", "Identity-H", "utf-16-be", 10),
    ],
    ids=lambda font: font[0],
)
def test_a_chinese_font_that_is_not_embedded(assessor, tmp_path, font):
    """Kanhe never asks the machine for these fonts, so this holds with or without them."""
    (path := tmp_path / "licence.pdf").write_bytes(typed_pdf(*font))
    (document,) = assessor.assess(path).documents
    read = [document.fields.get(name) for name in ("credit_code", "name", "representative")]
    assert read == [CODE, NAME, "李明华"]


@pytest.mark.parametrize(
    ("size", "format", "kept"),
    [
        ((4608, 2592), "BMP", (2304, 1296)),
        ((1080, 9000), "PNG", (1080, 9000)),
        ((1080, 15000), "PNG", (976, 13555)),
        ((15000, 1080), "JPEG", (13555, 976)),
        ((100, 60000), "PNG", (53, 32000)),
    ],
)
def test_a_long_screenshot_is_reduced_by_its_area(size, format, kept):
    (page,) = load_pages(as_bytes(Image.new("L", size, "white"), format))
    assert page.pixels.shape[1::-1] == kept
    assert page.scale == pytest.approx(max(size) / max(kept))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_followed(orientation, format):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    noise = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
    data = as_bytes(Image.fromarray(noise), format, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert np.array_equal(next(load_pages(data)).pixels, expected)


def test_a_long_pdf_page_keeps_its_width():
    (page,) = load_pages(typed_pdf("SimSun", "GBK-EUC-H", "gbk", 10, page="600 6000"))
    assert page.pixels.shape[:2] == (10000, 1000)
    assert np.ptp(page.pixels) > 100
