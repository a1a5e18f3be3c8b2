"""The specimen forms: a specimen mark, no emblem, no security pattern and a cartoon for a face."""

import datetime
import math
import random
from dataclasses import dataclass, field

from PIL import Image, ImageDraw

from kanhe.documents.geometry import Box
from kanhe.documents.loading.typeface import font
from kanhe.documents.values.dates import age_on, years_after
from kanhe.synth.merchants import Business, Person

Colour = tuple[int, int, int]

CREAM, BLUE = (248, 240, 214), (216, 232, 247)
RED_INK, BLUE_INK = (205, 35, 40), (30, 70, 200)
INK, _LABEL_INK, _MARK_INK, _CARD = (45, 45, 48), (70, 80, 95), (150, 150, 150), (236, 238, 234)


@dataclass
class Form:
    """A drawn document, and where its parts are."""

    image: Image.Image
    parts: dict[str, Box] = field(default_factory=dict)
    text_size: int = 28

    def write(self, x: int, y: int, text: str, size: int = 0, ink: Colour = INK) -> Box:
        size = size or self.text_size
        ImageDraw.Draw(self.image).text((x, y), text, ink, font(size), "lm")
        return (
            x - 4,
            y - size * 2 // 3,
            x + round(font(size).getlength(text)) + 4,
            y + size * 2 // 3,
        )

    def row(self, x: int, y: int, label: str, part: str, value: str, indent: int) -> None:
        self.write(x, y, label, self.text_size - 2, _LABEL_INK)
        self.parts[part] = self.write(x + indent, y, value)

    def place(self, part: str, picture: Image.Image, x: int, y: int) -> None:
        self.image.paste(picture, (x, y), picture)
        self.parts[part] = (x, y, x + picture.width, y + picture.height)


def printed(date: datetime.date) -> str:
    return f"{date.year}年{date.month:02}月{date.day:02}日"


def licence(business: Business, paper: Colour, seal_ink: Colour) -> Form:
    form = _blank((1000, 720), paper, 28)
    form.write(372, 80, "营业执照", 64)
    sole = business.sole_trader
    form.row(70, 170, "统一社会信用代码", "credit_code", business.credit_code, 230)
    rows = [
        ("名称", "name", business.name),
        ("类型", "entity_type", "个体工商户" if sole else "有限责任公司"),
        ("经营者" if sole else "法定代表人", "representative", business.owner.name),
        ("成立日期", "established", printed(business.established)),
        ("经营范围", "scope", f"{business.trade}销售"),
    ]
    for index, row in enumerate(rows):
        form.row(70, 240 + 68 * index, *row, 160)
    form.write(620, 560, "登记机关", 26, _LABEL_INK)
    form.place("seal", seal(seal_ink), 750, 450)
    return form


def card_front(person: Person) -> Form:
    form = _blank((760, 480), _CARD, 28)
    form.row(45, 70, "姓名", "name", person.name, 80)
    form.row(45, 135, "性别", "sex", "男" if person.male else "女", 80)
    form.row(45, 200, "出生", "birth_date", printed(person.born), 80)
    form.row(45, 265, "住址", "address", person.address, 80)
    form.write(45, 370, "公民身份号码", 26, _LABEL_INK)
    form.parts["id_number"] = form.write(250, 370, person.id_number, 40)
    form.place("portrait", portrait(person.portrait_seed), 490, 55)
    return form


def card_back(person: Person) -> Form:
    form = _blank((760, 480), _CARD, 28)
    form.write(230, 120, "居民身份证", 60, BLUE_INK)
    issued = person.card_issued
    age = age_on(person.born, issued)
    end = "长期" if age >= 46 else f"{years_after(issued, 20 if age >= 26 else 10):%Y.%m.%d}"
    form.row(140, 280, "签发机关", "authority", "示例市公安局", 140)
    form.row(140, 350, "有效期限", "term", f"{issued:%Y.%m.%d}-{end}", 140)
    return form


def seal(ink: Colour) -> Image.Image:
    picture = Image.new("RGBA", (340, 340), (*ink, 0))
    pen, colour = ImageDraw.Draw(picture), (*ink, 225)
    pen.ellipse((8, 8, 332, 332), outline=colour, width=16)
    pen.ellipse((120, 120, 220, 220), colour)
    for step in range(12):
        x, y = (170 + 105 * turn(step * math.tau / 12) for turn in (math.cos, math.sin))
        pen.regular_polygon((x, y, 20), 3, step * 30, colour)
    return picture.reduce(2)


def portrait(portrait_seed: int) -> Image.Image:
    rng = random.Random(portrait_seed)

    def colour(low: int, high: int) -> Colour:
        level = rng.randint(low, high)
        red, green, blue = (level + rng.randint(-15, 15) for _ in range(3))
        return red, green, blue

    picture = Image.new("RGBA", (400, 500), colour(195, 230))
    pen, cheek = ImageDraw.Draw(picture), rng.randint(85, 115)
    shirt = tuple(rng.sample((50, 110, 170), 3))
    pen.ellipse((30, 350, 370, 700), shirt)
    pen.ellipse((190 - cheek, 50, 210 + cheek, 300), colour(25, 90))
    pen.ellipse((200 - cheek, rng.randint(90, 130), 200 + cheek, 370), colour(165, 215))
    for x in (155, 245):
        pen.ellipse((x - 13, 205, x + 13, 231), INK)
    pen.arc((150, 255, 250, 320), 20, 160, INK, 7)
    return picture.reduce(2)


def _blank(size: tuple[int, int], paper: Colour, text_size: int) -> Form:
    form = Form(Image.new("RGB", size, paper), text_size=text_size)
    ImageDraw.Draw(form.image).rectangle((12, 12, size[0] - 13, size[1] - 13), None, _MARK_INK, 2)
    form.write(size[0] // 2 - 165, size[1] - 45, "样本 SPECIMEN 无效", 36, _MARK_INK)
    return form
