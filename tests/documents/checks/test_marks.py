"""Stamps, watermarks, labels and covered fields."""

import pytest
from PIL import Image, ImageDraw, ImageFilter

import kanhe
from kanhe.documents.loading.typeface import font
from kanhe.documents.values import marks
from kanhe.synth.submissions import SubmissionSpec, draw
from tests import forms
from tests.documents.layouts import stamped
from tests.documents.test_ai_labels import gb, xmp
from tests.forms import as_bytes, fields_of, finding_codes, one

GREY = (110, 110, 110, 150)
PATTERNS = ("VOID", "SPECIMEN", "AI_MADE", "RESTRICTED", "SITE")
WORDINGS = {
    "VOID": "作废 此证已失效 已吊销 注销专用章 本件无效 CANCELLED 已于2023年4月注销 吊销,未注销",
    "SPECIMEN": "样本 样张 样本无效 模板 仅供演示 SAMPLE 票样 示例图",
    "AI_MADE": "AI生成 豆包AI生成 图片由Al合成 即梦AI 本图由人工智能生成,请注意甄别 AI-generated",
    "RESTRICTED": "仅限办理贷款使用 只用于投标 他用无效 再次复印无效 网站备案专用",
    "SITE": "示例建材网 www.example.com 企查查 小红书号:1234 百度百科",
}
HONEST = """
建筑模板租赁 软件测试服务 生物样本检测 示例市恒信测试技术有限公司 示例市模板制造厂
制作废旧金属工艺品 示例市虚构路1号(仅限办公) 人工智能应用软件开发
企业注销代理服务 互联网 百度示例科技有限公司
国家企业信用信息公示系统网址:http://www.gsxt.gov.cn 电子营业执照文件仅供信息参考
"""


def matches(text):
    return {name for name in PATTERNS if getattr(marks, name).search(text)}


@pytest.mark.parametrize("name", PATTERNS)
def test_the_wordings_of_each_mark(name):
    assert [text for text in WORDINGS[name].split() if name not in matches(text)] == []


def test_honest_text_with_the_same_words_is_no_mark():
    assert {text: matches(text) for text in HONEST.split() if matches(text)} == {}


@pytest.mark.parametrize(
    ("text", "placing", "finding"),
    [
        ("已吊销", {"at": (480, 620), "size": 110, "angle": 25}, "void_mark"),
        ("作废", {"at": (350, 900), "size": 90, "angle": 180}, "void_mark"),
        ("本证已作废，不得使用", {"at": (350, 900), "size": 30}, "void_mark"),
        ("样 张", {"at": (420, 560), "size": 150, "angle": -30, "ink": GREY}, "specimen_mark"),
        ("图片由AI生成", {"at": (840, 1215), "size": 26, "ink": GREY}, "ai_mark"),
        ("示例五金网", {"at": (300, 900), "size": 48, "ink": GREY}, "site_watermark"),
    ],
)
def test_a_mark_on_a_licence(text, placing, finding):
    document = one(stamped(forms.licence(), text, **placing))
    assert finding_codes(document) == {finding}
    left, top, right, bottom = document.findings[0].box
    assert left < placing["at"][0] < right and top < placing["at"][1] < bottom


def test_only_for_this_platform_is_honest():
    form = stamped(forms.licence(), "仅用于青禾商城开店审核", (500, 860), 44, 18, GREY)
    (finding,) = one(form).findings
    assert finding.code == "restricted_use"
    names = ((), ("别家商城",), ("Qinghe", "青禾 商城"))
    excused = [kanhe.Policy(platform_names=each).excuses(finding) for each in names]
    assert excused == [False, False, True]


def test_kanhe_s_own_specimens_need_a_policy_that_allows_them():
    findings = one(draw(SubmissionSpec("a", "scanner", None)).files["business_licence"]).findings
    assert {each.code for each in findings} == {"specimen_mark", "typed_page"}
    assert all(map(kanhe.Policy(allow_specimens=True).excuses, findings))
    assert not any(map(kanhe.Policy().excuses, findings))


def test_an_honest_licence_with_such_words_and_the_form_s_own_notices():
    values = {"名称": "示例市恒信测试技术有限公司", "住所": "示例市虚构路1号(仅限办公)"}
    scope = ("建筑模板销售;集成电路设计、封装及", "测试")
    form = forms.licence(经营范围=scope, **values)
    form.write(70, 900, "6.营业执照遗失的，应当声明作废，申请补领。", 20)
    form.write(70, 930, "7.被吊销后，不得开展经营活动。", 20)
    document = one(form)
    read = [fields_of(document)[name] for name in ("name", "address", "scope")]
    assert (read, finding_codes(document)) == ([*values.values(), "".join(scope)], set())


@pytest.mark.parametrize("changes", [{"法定代表人": "李四"}, {"名称": "示例市某某商贸有限公司"}])
def test_a_placeholder_for_a_name(changes):
    assert finding_codes(one(forms.licence(**changes))) == {"placeholder_name"}


def test_a_label_in_the_metadata_gives_a_finding():
    data = as_bytes(forms.card_back(), "JPEG", xmp=xmp(f"<TC260:AIGC>{gb()}</TC260:AIGC>"))
    assert finding_codes(one(data, "id_card_back")) == {"ai_label"}


def bar(part):
    return Image.new("RGB", part.size, "black")


def mosaic(part):
    return part.reduce(12).resize(part.size, Image.NEAREST)


def blur(part):
    return part.filter(ImageFilter.GaussianBlur(6))


@pytest.mark.parametrize(
    ("hide", "label", "share", "field"),
    [
        (bar, "法定代表人", (0.65, 1), "representative"),
        (mosaic, "名称", (0.28, 0.55), "name"),
        (blur, "营业期限", (0, 1), "valid_until"),
    ],
)
def test_a_covered_field_is_not_read_and_not_passed_over(hide, label, share, field):
    form = forms.licence()
    left, top, right, bottom = form.parts[label]
    start, end = (round(left + each * (right - left)) for each in share)
    form.image.paste(hide(form.image.crop((start, top, end, bottom))), (start, top))
    document = one(form)
    assert field not in fields_of(document)
    assert ("field_covered", field) in [(each.code, each.detail) for each in document.findings]


def test_a_generator_s_mark_in_the_corner_over_the_small_print():
    form = forms.licence()
    form.write(640, 1212, "示例市市场监督管理局印制发放", 20)
    ImageDraw.Draw(form.image).text((950, 1215), "内容由AI生成", GREY[:3], font(40, 500), "rm")
    assert finding_codes(one(form)) == {"ai_mark"}
