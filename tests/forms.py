"""Specimen documents drawn for the tests, with whatever text a test needs."""

import datetime
import io
import itertools

import zxingcpp
from PIL import Image, ImageDraw
from stdnum.cn import ric, uscc

from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.typeface import font
from kanhe.documents.reader import read_page
from kanhe.documents.submission import Declared
from kanhe.documents.values.names import typed
from kanhe.synth.drawing import RED_INK, Form

TODAY = datetime.date(2025, 6, 1)
FORM_PARTS = ("emblem", "border", "seal")


def credit_code(first_16):
    weighted = sum(
        int(c, 36) * w for c, w in zip(first_16[8:], (3, 7, 9, 10, 5, 8, 4, 2), strict=True)
    )
    body = first_16 + "0123456789X"[-weighted % 11]
    return body + uscc.calc_check_digit(body)


def id_number(first_17):
    return first_17 + ric.calc_check_digit(first_17 + "0")


CODE = credit_code("91449999MA5K3T7Q")
NAME = "示例市恒信商贸有限公司"
ID_NUMBER = id_number("44999919880316123")


def blank(size, paper):
    """With a band of colour, which a photocopy would lack."""
    picture = Image.new("RGB", size, paper)
    picture.paste((255, 224, 244), (size[0] // 3, 0, size[0] // 3 + 40, size[1]))
    return Form(picture)


def sheet_of(size, title, rows, indent, top=190, pitch=62, left=70, title_y=85):
    """A value that is a tuple is wrapped over lines."""
    form = blank(size, (240, 236, 224))
    form.write(size[0] // 2 - 32 * len(title), title_y, title, 64)
    y = top
    for label, value in rows.items():
        if value is not None:
            first, *rest = (value,) if isinstance(value, str) else value
            form.row(left, y, label, label, first, indent)
            for line in rest:
                form.write(left + indent, y := y + 36, line)
            y += pitch
    return form


def licence(title="营业执照", qr=None, parts=FORM_PARTS, office="", issued=None, **changes):
    """A plain disc and a row of dashes stand in for the emblem and the border."""
    rows = {
        "统一社会信用代码": CODE,
        "注册号": None,
        "名称": NAME,
        "类型": "有限责任公司(自然人独资)",
        "住所": "示例市虚构路1号",
        "法定代表人": "李明华",
        **dict.fromkeys(("经营者", "负责人", "执行事务合伙人", "注册日期")),
        "成立日期": "2018年05月21日",
        "营业期限": "2018年05月21日至长期",
        "经营范围": "日用百货销售",
    }
    form = sheet_of((1000, 1250), title, rows | changes, 250, top=330, title_y=225)
    form.write(520, 1060, "登记机关", 26)
    pen = ImageDraw.Draw(form.image)
    if "border" in parts:
        for y, x in itertools.product(range(20, 1230, 8), (14, 964)):
            pen.rectangle((x, y, x + 22, y + 2), (120, 120, 100))
    if "emblem" in parts:
        pen.ellipse((445, 55, 555, 165), RED_INK)
    if "seal" in parts:
        form.place("seal", seal(office), 690, 950)
    if issued:
        form.write(620, 1150, issued, 26)
    if qr:
        form.image.paste(qr_code(qr), (80, 940))
    return form


def qr_code(content, scale=5):
    symbol = zxingcpp.create_barcode(content, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(symbol.to_image(scale=scale))


def seal(office=""):
    """A ring with text along it. It has no star, so that it can pass for no real seal."""
    picture = Image.new("RGBA", (440, 440), (*RED_INK, 0))
    ImageDraw.Draw(picture).ellipse((4, 4, 436, 436), outline=RED_INK, width=12)
    for place, character in enumerate(office):
        glyph = Image.new("RGBA", picture.size, (*RED_INK, 0))
        ImageDraw.Draw(glyph).text((220, 58), character, RED_INK, font(54), "mm")
        picture.alpha_composite(glyph.rotate(22 * (len(office) / 2 - 0.5 - place), Image.BICUBIC))
    return picture.reduce(2)


def food_licence(title="食品经营许可证", **changes):
    rows = {
        "经营者名称：": NAME,
        "社会信用代码：": CODE,
        "法定代表人(负责人)：": "李明华",
        "住所：": "示例市虚构路1号",
        "许可证编号：": "JY14499990012343",
        "有效期至": "2028年03月09日",
    }
    return sheet_of(
        (1100, 700),
        title,
        rows | {f"{k}：" if f"{k}：" in rows else k: v for k, v in changes.items()},
        290,
    )


def card_front(**changes):
    rows = {
        "姓名": "李明华",
        "性别": "男  民族 汉",
        "出生": "1988 年 3 月 16 日",
        "住址": "示例市虚构路1号",
    }
    number = changes.pop("number", ID_NUMBER)
    form = sheet_of((800, 500), "", rows | changes, 85, top=60)
    form.write(70, 420, changes.get("heading", "公民身份号码" if len(number) != 15 else "编号"), 26)
    form.parts["number"] = form.write(270, 420, number, 36)
    return form


def card_back(term="2020.03.16-2040.03.16", title="居民身份证"):
    return sheet_of(
        (800, 500), title, {"签发机关": "示例市公安局", "有效期限": term}, 140, 300, left=150
    )


def travel_document(*lines):
    form = blank((22 * len(lines[0]) + 100, 620), (235, 238, 240))
    form.write(60, 60, "INVENTED TRAVEL DOCUMENT", 34)
    for row, line in enumerate(lines):
        for place, character in enumerate(line):
            form.write(50 + 22 * place + 4 * (character in "I1"), 440 + 50 * row, character, 29)
    return form


def as_bytes(picture, format="PNG", **options):
    getattr(picture, "image", picture).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def read(picture):
    data = picture if isinstance(picture, bytes) else as_bytes(picture, "BMP")
    return [
        document
        for page in load_pages(data)
        for each in read_page(page)
        for document in each.documents
    ]


def one(picture, kind="business_licence"):
    (document,) = read(picture)
    assert document.kind == kind
    return document


def as_read(kind="business_licence", layout="", **values):
    """As if it had been read clearly, for tests that need no pixels."""
    fields = {name: typed(value) for name, value in values.items() if value is not None}
    return Document(kind, fields, layout=layout)


def fields_of(document):
    return {name: field.value for name, field in document.fields.items() if field.legible}


def finding_codes(*documents, as_of=TODAY, **declared):
    checks = Checks(documents, Declared(**declared), as_of)
    return {finding.code for each in (checks.findings, *checks.by_document) for finding in each}


def pdf_with_text(picture, texts, mode=0):
    """A scan as a one-page PDF, with Helvetica `texts` drawn over white at the given boxes."""
    width, height = picture.size
    drawing = f"q {width} 0 0 {height} 0 0 cm /I Do Q\n"
    for (left, top, right, bottom), text in texts.items():
        cover = "" if mode else f"1 g {left} {height - bottom} {right - left} {bottom - top} re f "
        drawing += (
            f"{cover}0 g BT {mode} Tr /F 27 Tf {left + 4} {height - bottom + 8} Td ({text}) Tj ET\n"
        )
    jpeg = as_bytes(picture, "JPEG", quality=92)
    image = f"/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceRGB/BitsPerComponent 8"
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents 4 0 R"
        f"/Resources<</XObject<</I 5 0 R>>{font}>>>>".encode(),
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream".encode(),
        f"<<{image}/Filter/DCTDecode/Length {len(jpeg)}>>stream\n".encode() + jpeg + b"\nendstream",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"
