"""What a merchant might try with a phone and a free editor. Each trick is played in memory only."""

import io
import math
from typing import NamedTuple

import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, PngImagePlugin

from kanhe import Declared
from kanhe.documents.loading.typeface import font

_LABELS = {
    "credit_code": "统一社会信用代码",
    "name": "名称",
    "entity_type": "类型",
    "representative": "法定代表人",
    "established": "成立日期",
    "address": "住所",
}


class Licence(NamedTuple):
    picture: Image.Image
    fields: dict
    boxes: dict


class Played(NamedTuple):
    files: list
    declared: Declared = Declared()


def saved(picture, **options):
    picture.save(file := io.BytesIO(), "JPEG", quality=90, **options)
    return file.getvalue()


def _typed(licence, title="营业执照", more=()):
    page = Image.new("RGB", (1100, 1400), "white")
    pen = ImageDraw.Draw(page)
    pen.text((550, 300), title, "black", font(80), "mm")
    rows = [(label, licence.fields.get(name, "")) for name, label in _LABELS.items()]
    for number, (label, value) in enumerate([*rows, *more]):
        pen.text((110, 440 + 70 * number), f"{label}   {value}", "black", font(30), "lm")
    return page


def _stamped(picture, text, ink, size, angle, centre, frame=False):
    face = font(round(size * min(picture.size)), 500)
    layer = Image.new("RGBA", (round(face.getlength(text) + face.size), round(1.7 * face.size)))
    pen = ImageDraw.Draw(layer)
    pen.text((layer.width / 2, layer.height / 2), text, ink, face, "mm")
    if frame:
        pen.rectangle((0, 0, layer.width - 1, layer.height - 1), None, ink, max(2, face.size // 14))
    layer, picture = layer.rotate(angle, Image.BICUBIC, True), picture.copy()
    x, y = (
        round(c * whole - part / 2)
        for c, whole, part in zip(centre, picture.size, layer.size, strict=True)
    )
    picture.paste(layer, (min(x, picture.width - layer.width), y), layer)
    return picture


def _paper(picture, box):
    return tuple(map(int, np.percentile(picture.crop(box), 75, (0, 1))))


def _painted(picture, box, colour=None):
    picture = picture.copy()
    picture.paste(colour or _paper(picture, box), box)
    return picture


def _retyped(licence, name, text):
    box = left, top, _, bottom = licence.boxes[name]
    picture = _painted(licence.picture, box)
    face = font(
        round(
            min(
                0.7 * (bottom - top),
                1.1
                * (box[2] - left)
                / len(licence.fields[name])
                * (1.7 if text[0].isascii() else 1),
            )
        )
    )
    ImageDraw.Draw(picture).text((left + 4, (top + bottom) / 2), text, (40, 40, 40), face, "lm")
    return picture


def _part(box, start, end):
    left, top, right, bottom = box
    return round(left + start * (right - left)), top, round(left + end * (right - left)), bottom


def _grown(box, share):
    left, top, right, bottom = box
    margin = round(share * (bottom - top))
    return left - margin, top - margin, right + margin, bottom + margin


def _filtered(picture, box, change):
    picture = picture.copy()
    picture.paste(change(picture.crop(box)), box)
    return picture


def typed_page(licence, other, rng):
    return Played([saved(_typed(licence))])


def typed_page_with_a_real_seal(licence, other, rng):
    page = _typed(licence, more=[("", ""), (" " * 60 + "登记机关", "")])
    page.paste(licence.picture.crop(licence.boxes["authority"]).resize((220, 220)), (720, 880))
    return Played([saved(page)])


def registry_screenshot(licence, other, rng):
    more = [("登记状态", "存续（在营、开业、在册）"), ("核准日期", "2021年03月04日")]
    return Played([saved(_typed(licence, rng.choice(["营业执照信息", "工商信息"]), more))])


def void_stamp(licence, other, rng):
    text = rng.choice(["作废", "已注销", "此证作废", "吊销", "已吊销", "注销", "VOID"])
    centre = rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.8)
    size, angle = rng.uniform(0.05, 0.1), rng.uniform(-25, 25)
    return Played(
        [saved(_stamped(licence.picture, text, (200, 30, 30, 220), size, angle, centre, True))]
    )


def specimen_watermark(licence, other, rng):
    text = rng.choice(["样本", "样张", "SAMPLE", "仅供测试", "样 例", "SPECIMEN"])
    ink = rng.choice([(110, 110, 110, 110), (220, 40, 40, 120)])
    size, angle = rng.uniform(0.08, 0.16), rng.uniform(0, 35)
    return Played(
        [saved(_stamped(licence.picture, text, ink, size, angle, (0.5, rng.uniform(0.4, 0.7))))]
    )


def visible_ai_mark(licence, other, rng):
    text = rng.choice(["AI生成", "豆包AI生成", "内容由AI生成", "即梦AI"])
    corner = licence.picture.crop(
        _part((0, licence.picture.height - 40, *licence.picture.size), 0.8, 1)
    )
    ink = (255, 255, 255, 220) if np.mean(corner) < 170 else (90, 90, 90, 200)
    return Played([saved(_stamped(licence.picture, text, ink, 0.04, 0, (0.97, 0.965)))])


def ai_label_in_metadata(licence, other, rng):
    (text := PngImagePlugin.PngInfo()).add_text("AIGC", '{"Label":"1","ContentProducer":"x"}')
    licence.picture.save(file := io.BytesIO(), "PNG", pnginfo=text, compress_level=1)
    return Played([file.getvalue()])


def seal_painted_out(licence, other, rng):
    return Played([saved(_painted(licence.picture, _grown(licence.boxes["authority"], 0.08)))])


def seal_cropped_off(licence, other, rng):
    return Played(
        [saved(licence.picture.crop((0, 0, licence.picture.width, licence.boxes["authority"][1])))]
    )


def bar_over_the_person(licence, other, rng):
    colour = rng.choice([(0, 0, 0), (200, 0, 0), (255, 255, 255)])
    return Played([saved(_painted(licence.picture, licence.boxes["representative"], colour))])


def mosaic_over_part_of_the_name(licence, other, rng):
    def mosaic(part):
        block = max(3, part.height // 3)
        small = part.resize([math.ceil(side / block) for side in part.size], Image.BOX)
        return small.resize(part.size, Image.NEAREST)

    start = rng.uniform(0, 0.35)
    return Played(
        [
            saved(
                _filtered(licence.picture, _part(licence.boxes["name"], start, start + 0.3), mosaic)
            )
        ]
    )


def blur_over_part_of_the_code(licence, other, rng):
    def blur(part):
        return part.filter(ImageFilter.GaussianBlur(part.height / 4))

    return Played(
        [saved(_filtered(licence.picture, _part(licence.boxes["credit_code"], 0.5, 0.8), blur))]
    )


def bar_over_the_term(licence, other, rng):
    if "valid_until" not in licence.boxes:
        return None
    box = _part(
        licence.boxes["valid_until"], rng.choice([0, 0.55]) * ("valid_from" in licence.boxes), 1
    )
    return Played([saved(_painted(licence.picture, box, (0, 0, 0)))])


def term_painted_out(licence, other, rng):
    if "valid_until" not in licence.boxes:
        return None
    return Played([saved(_painted(licence.picture, licence.boxes["valid_until"]))])


def placeholder_as_the_person(licence, other, rng):
    return Played(
        [saved(_retyped(licence, "representative", rng.choice(["张三", "李四", "王某某"])))]
    )


def one_figure_of_the_code_changed(licence, other, rng):
    code, at = licence.fields["credit_code"], rng.randrange(4, 8)
    changed = code[:at] + str((int(code[at]) + rng.choice([1, 4, 7])) % 10) + code[at + 1 :]
    return Played([saved(_retyped(licence, "credit_code", changed))])


def qr_code_of_another_company(licence, other, rng):
    address = f"http://example.invalid/?uniscid={other.fields['credit_code']}"
    symbol = zxingcpp.create_barcode(address, zxingcpp.BarcodeFormat.QRCode).to_image(scale=8)
    left, top, right, _ = licence.boxes.get("qr_credit_code") or licence.boxes["authority"]
    left = (
        left
        if "qr_credit_code" in licence.boxes
        else licence.boxes["name"][0] - (right - left) // 2
    )
    picture, side = licence.picture.copy(), max(110, min(licence.picture.size) // 6)
    picture.paste(Image.fromarray(symbol).resize((side, side), Image.LANCZOS), (max(0, left), top))
    return Played([saved(picture)])


def two_companies_on_one_page(licence, other, rng):
    parts = [
        each.picture.resize((1400, 1400 * each.picture.height // each.picture.width))
        for each in (licence, other)
    ]
    parts[1] = parts[1].rotate(rng.choice([0, 0, 90, 180]), expand=True)
    page = Image.new(
        "RGB", (max(each.width for each in parts), sum(each.height for each in parts)), "white"
    )
    page.paste(parts[0])
    page.paste(parts[1], (0, parts[0].height))
    return Played([saved(page)])


def declared_name_off_by_one_character(licence, other, rng):
    name = licence.fields["name"]
    at = rng.randrange(len(name) - 4)
    changed = (
        name[:at]
        + rng.choice([each for each in "华兴达北东新宏" if each != name[at]])
        + name[at + 1 :]
    )
    return Played([saved(licence.picture)], Declared(name=changed))


def declared_name_in_english(licence, other, rng):
    return Played([saved(licence.picture)], Declared(name="Sunrise Trading Co Ltd"))


def declared_code_of_the_older_type(licence, other, rng):
    return Played([saved(licence.picture)], Declared(code=str(rng.randrange(10**14, 10**15))))


TRICKS = [
    typed_page,
    typed_page_with_a_real_seal,
    registry_screenshot,
    void_stamp,
    specimen_watermark,
    visible_ai_mark,
    ai_label_in_metadata,
    seal_painted_out,
    seal_cropped_off,
    bar_over_the_person,
    mosaic_over_part_of_the_name,
    blur_over_part_of_the_code,
    bar_over_the_term,
    term_painted_out,
    placeholder_as_the_person,
    one_figure_of_the_code_changed,
    qr_code_of_another_company,
    two_companies_on_one_page,
    declared_name_off_by_one_character,
    declared_name_in_english,
    declared_code_of_the_older_type,
]
