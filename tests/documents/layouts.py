"""Drawn documents whose text lies where the real forms have it. `tests.forms` has plainer ones."""

import itertools

from PIL import Image, ImageDraw

from kanhe.documents.geometry import enclosing
from kanhe.documents.loading.typeface import font
from kanhe.synth.drawing import RED_INK, Form
from tests import forms
from tests.forms import CODE, NAME

PAPER = (240, 236, 224)
OFFICE = "佛山市市场监督管理局"


def column(form, x, y, rows, indent, pitch=62, size=26):
    """A value that is a tuple is wrapped over lines."""
    for label, value in rows.items():
        if value is not None:
            form.write(x, y, label, size)
            lines = (value,) if isinstance(value, str) else value
            boxes = [
                form.write(x + indent, y + n * (size + 8), line, size)
                for n, line in enumerate(lines)
            ]
            form.parts[label.replace(" ", "")] = enclosing(boxes)
            y += pitch + (len(lines) - 1) * (size + 8)


def _changed(rows, changes):
    return {label: changes.get(label.replace(" ", ""), value) for label, value in rows.items()}


def wide_licence(office=OFFICE, issued="2021 年 08 月 17 日", electronic=False, **changes):
    """The layout since 2019, with two columns. A plain disc stands in for the emblem."""
    form = forms.blank((1500, 1060), PAPER)
    pen = ImageDraw.Draw(form.image)
    for y, x in itertools.product(range(20, 1040, 8), (30, 1448)):
        pen.rectangle((x, y, x + 22, y + 2), (120, 120, 100))
    pen.ellipse((685, 50, 815, 180), RED_INK)
    form.write(570, 260, "营业执照", 90)
    form.write(130, 235, "统一社会信用代码", 26)
    form.parts["统一社会信用代码"] = form.write(130, 275, CODE, 24)
    form.image.paste(forms.qr_code(f"http://example.invalid/{CODE}", 4), (1120, 170))
    left = {
        "名          称": NAME,
        "类          型": "有限责任公司",
        "法定代表人": "李明华",
        "经 营 范 围": "日用百货销售",
    }
    right = {
        "注 册 资 本": "伍拾万元整",
        "成 立 日 期": "2018年05月21日",
        "营 业 期 限": "2018年05月21日至长期",
        "住          所": "示例市虚构路1号",
    }
    column(form, 130, 420, _changed(left, changes), 165)
    column(form, 860, 420, _changed(right, changes), 165)
    form.write(930, 830, "登 记 机 关", 28)
    if electronic:
        form.write(1100, 830, office, 24)
        form.write(130, 860, "说明：1、本营业执照于2023年03月02日由李明华留存(打印)", 18)
        form.write(184, 890, "2、数字签名：ADBFAiEAq7Yx0mW3kLr9TzQ", 18)
    else:
        form.place("seal", forms.seal(office), 1110, 710)
    form.write(1070, 915, issued, 26)
    form.write(130, 1000, "市场主体应当于每年1月1日至6月30日通过公示系统报送年度报告。", 18)
    return form


def wide_food_licence(**changes):
    form = forms.blank((1500, 1000), PAPER)
    form.write(480, 150, "食品经营许可证", 76)
    left = {
        "经营者名称：": NAME,
        "社会信用代码：": CODE,
        "法定代表人(负责人)：": "李明华",
        "住所：": "示例市虚构路1号",
        "经营场所：": "示例市虚构路1号一层",
        "主体业态：": "餐饮服务经营者",
        "经营项目：": "热食类食品制售",
    }
    right = {
        "许可证编号：": "JY14499990012343",
        "日常监督管理机构：": "示例市东区监管所",
        "日常监督管理人员：": "周敏、吴刚",
        "投诉举报电话：": "12315",
        "发证机关：": "示例市市场监督管理局",
        "签发人：": "郑洁",
    }
    changes = {f"{label}：": value for label, value in changes.items()}
    column(form, 90, 300, _changed(left, changes), 270, pitch=56)
    column(form, 900, 360, _changed(right, changes), 240, pitch=70)
    form.write(1120, 800, "2023 年 03 月 10 日", 26)
    form.write(90, 900, "有效期至   2028 年 03 月 09 日", 28)
    return form


def bank_permit(name=NAME):
    """The permit until 2019, whose name fills a gap in a sentence. A tuple is wrapped."""
    form = forms.blank((1400, 950), (226, 238, 230))
    form.write(500, 120, "开 户 许 可 证", 64)
    form.write(110, 230, "核准号： J9999000123401")
    form.write(950, 230, "编 号： 9999- 01234567")
    form.write(170, 340, "经审核，", 30)
    lines = (name,) if isinstance(name, str) else name
    for n, line in enumerate(lines):
        form.write(330, 340 - 36 * (len(lines) - 1 - n), line)
    form.write(980, 340, "符合开户条件，准予", 30)
    form.write(110, 430, "开立基本存款账户。", 30)
    form.write(110, 540, "法定代表人(单位负责人)    李明华")
    form.write(720, 540, "开户银行   示例银行股份有限公司东区支行")
    form.write(110, 640, "账    号    9999 0012 3456 7890")
    form.write(950, 760, "发证机关(盖章)")
    form.write(950, 820, "2018 年 06 月 04 日")
    pen = ImageDraw.Draw(form.image)
    for left, right, y in ((290, 970, 362), (420, 700, 562), (840, 1290, 562), (220, 700, 662)):
        pen.line((left, y, right, y), (60, 60, 60), 2)
    return form


def account_sheet(name=NAME, person=("法定代表人：", "(单位负责人)")):
    """The plain sheet that banks have printed since 2019."""
    form = Form(Image.new("RGB", (1000, 1100), "white"))
    form.write(340, 130, "基本存款账户信息", 40)
    rows = {"账户名称：": name, "账户号码：": "9999001234567890"}
    rows |= {"开户银行：": ("示例农村商业银行股份有限公司东区", "虚构路支行"), person[0]: "李明华"}
    column(form, 110, 270, rows, 260, pitch=90)
    form.write(110, form.parts[person[0]][3] + 20, person[1], 26)
    form.write(110, 720, "基本存款账户编号：  J9999000123401", 26)
    form.write(620, 900, "2021 年 06 月 04 日", 26)
    return form


def trademark(holder=NAME, until="2031年04月06日"):
    """The layout since 2016, with both dates in one row."""
    form = forms.blank((1000, 1350), PAPER)
    form.write(680, 110, "第 99912345 号", 26)
    form.write(330, 260, "商标注册证", 68)
    form.write(420, 430, "恒 信", 72)
    form.write(100, 600, "核定使用商品/服务项目（国际分类：21）", 26)
    form.write(100, 645, "第21类：家用器皿；梳；牙刷；保温瓶（截止）", 24)
    rows = {"注   册   人": holder, "注册人地址": "示例市虚构路1号"}
    column(form, 100, 850, rows, 180, pitch=76)
    form.write(100, 1050, "注 册 日 期     2021年04月07日", 26)
    form.write(520, 1050, f"有 效 期 至   {until}", 26)
    form.write(100, 1190, "局       长", 26)
    form.write(520, 1190, "发 证 机 关", 26)
    return form


def old_trademark(holder=NAME):
    """The layout before 2016, with the term as a sentence."""
    form = forms.blank((1000, 1350), PAPER)
    form.write(680, 110, "第 9991234 号", 26)
    form.write(290, 260, "商 标 注 册 证", 68)
    form.write(330, 560, "核定使用商品（第 21 类）", 26)
    form.write(100, 610, "家用器皿；梳；牙刷；保温瓶（截止）", 24)
    rows = {"注   册   人": holder, "注 册 地 址": "示例市虚构路1号"}
    rows["注册有效期限"] = "自公元  2015 年 09 月 14 日  至  2025 年 09 月 13 日止"
    column(form, 100, 850, rows, 190, pitch=76)
    form.write(100, 1190, "局 长 签 发", 26)
    return form


def stamped(form, text, at, size=70, angle=0, ink=(*RED_INK, 200)):
    """The form with `text` laid over it, centred at `at`."""
    layer = Form(Image.new("RGBA", form.image.size, (*ink[:3], 0)))
    layer.write(at[0] - round(font(size).getlength(text) / 2), at[1], text, size, ink)
    turned = layer.image.rotate(angle, Image.BICUBIC, center=at)
    form.image.paste(turned, (0, 0), turned)
    return form
