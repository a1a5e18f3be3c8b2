"""All that a business licence prints, and nothing that is only on it by chance."""

import numpy as np
import pytest
from PIL import ImageDraw

from kanhe.documents.geometry import Strip
from kanhe.documents.kinds._company import CREDIT_CODE
from kanhe.documents.reading.code_reading import read_code
from tests import forms
from tests.documents import layouts
from tests.documents.layouts import OFFICE, stamped
from tests.forms import CODE, NAME, credit_code, fields_of, finding_codes, one

WRAPPED = {
    "名称": ("示例市恒信长远国际供应链管理与进出口", "贸易有限公司"),
    "住所": ("示例市东区虚构街道长青路88号", "创业大厦3栋1201室(仅限办公)"),
    "经营范围": (
        "日用百货销售;建筑模板租赁;软件测试服务;",
        "再生资源回收;货物进出口;金属制品及建筑",
        "模板",
    ),
}
WIDE = {
    "credit_code": CODE,
    "qr_credit_code": CODE,
    "name": NAME,
    "entity_type": "有限责任公司",
    "representative": "李明华",
    "capital": "伍拾万元整",
    "established": "2018-05-21",
    "valid_from": "2018-05-21",
    "valid_until": "indefinite",
    "address": "示例市虚构路1号",
    "scope": "日用百货销售",
    "authority": OFFICE,
    "issued": "2021-08-17",
}
SOLE_TRADER = {
    "统一社会信用代码": credit_code("92449999MA5K3T7Q"),
    "类型": "个体工商户",
    "法定代表人": None,
    "经营者": "陈志远",
    "营业期限": None,
}


def test_wrapped_values_are_whole_and_each_field_has_its_box():
    form = layouts.wide_licence(**WRAPPED)
    document = one(form)
    labels = {"name": "名称", "address": "住所", "scope": "经营范围"}
    assert fields_of(document) == WIDE | {k: "".join(WRAPPED[v]) for k, v in labels.items()}
    assert (document.layout, finding_codes(document)) == ("horizontal", set())
    for name, part in (labels | {"capital": "注册资本", "authority": "seal"}).items():
        assert document.fields[name].box == pytest.approx(form.parts[part], abs=20), name
        assert 0.9 <= document.fields[name].confidence <= 1, name


def test_an_electronic_licence_needs_no_seal():
    document = one(layouts.wide_licence(electronic=True))
    assert fields_of(document) == WIDE | {"medium": "electronic"}
    assert finding_codes(document) == set()


def test_notices_and_watermarks_are_in_no_field():
    form = layouts.wide_licence()
    form.write(130, 690, "企业应当及时公示其经营信息，不得出借本执照", 18)
    form.write(390, 544, "示例商贸网", 26, (150, 150, 150))
    form.write(1025, 640, "www.example.com", 26, (150, 150, 150))
    document = one(form)
    assert fields_of(document) == WIDE
    assert finding_codes(document) == {"site_watermark"}


def test_a_watermark_is_not_taken_for_a_representative_who_is_missing():
    form = stamped(forms.licence(法定代表人=""), "示例采购网", (400, 578), 30, ink=(120,) * 3)
    document = one(form)
    assert "representative" not in fields_of(document)
    assert finding_codes(document) == {"site_watermark", "field_unreadable"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (
            {"名称": "***", "组成形式": "个人经营"},
            {"name": None, "trade_name": "none", "organisation": "个人经营"},
        ),
        (
            {"名称": "陈志远", "组成形式": "家庭经营", "成立日期": "二〇一九年十月廿三日"},
            {"name": "陈志远", "organisation": "家庭经营", "established": "2019-10-23"},
        ),
    ],
    ids=["no trade name", "the owner's name"],
)
def test_sole_traders(changes, expected):
    document = one(forms.licence(**SOLE_TRADER | changes))
    assert {name: fields_of(document).get(name) for name in expected} == expected
    assert finding_codes(document) == set()


def test_an_old_sole_trader_s_term_on_two_lines_and_a_copy_mark_after_the_number():
    old = {"统一社会信用代码": None, "注册号": "110108000000016 (1-1)", "名称": "示例市小陈面馆"}
    term = {"执照有效期": ("自2008年04月02日", "至2012年04月01日"), "成立日期": None}
    document = one(forms.licence("个体工商户营业执照", **SOLE_TRADER | old | term))
    fields = fields_of(document)
    assert (fields["registration_number"], fields["valid_until"]) == (
        old["注册号"][:15],
        "2012-04-01",
    )
    assert finding_codes(document) == {"expired", "licence_superseded"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"名称": "有限公司"}, "name"),
        ({"名称": "示例市恒信商贸"}, "name"),
        ({"营业期限": "2018年05月21日至"}, "valid_until"),
    ],
    ids=["only an ending", "no ending", "no end of the term"],
)
def test_part_of_a_value_is_not_the_value(changes, expected):
    document = one(forms.licence(**changes))
    assert expected not in fields_of(document)
    assert [(each.code, each.detail) for each in document.findings] == [
        ("field_unreadable", expected)
    ]


def test_a_symbol_beside_a_value_is_left_out():
    form = forms.licence(类型="有限责任公司")
    _, top, right, bottom = form.parts["类型"]
    pen = ImageDraw.Draw(form.image)
    pen.rectangle((right + 2, top + 6, right + 26, bottom - 6), outline="black", width=2)
    pen.line((right + 7, top + 18, right + 13, top + 25, right + 22, top + 10), "black", 2)
    assert fields_of(one(form))["entity_type"] == "有限责任公司"


def test_a_last_c_that_a_line_closes_into_a_0_accuses_nobody():
    code = next(c for n in range(100) if (c := credit_code(f"91449999MA5K3T{n:02}"))[-1] == "C")
    form = forms.licence(统一社会信用代码=code)
    _, top, right, bottom = form.parts["统一社会信用代码"]
    form.image.paste((45, 45, 48), (right - 8, top - 60, right - 5, bottom + 20))
    document = one(form)
    assert (fields_of(document)["credit_code"], finding_codes(document)) == (code, set())


def test_a_last_c_that_detection_cuts_in_half_is_read_whole():
    code = next(c for n in range(100) if (c := credit_code(f"91449999MA5K3T{n:02}"))[-1] == "C")
    form = forms.licence(统一社会信用代码=code)
    left, top, right, bottom = form.parts["统一社会信用代码"]
    for short in (9, 11, 13):
        strip = Strip(
            (left + right - short) / 2, (top + bottom) / 2, right - left - short, bottom - top, 0
        )
        assert read_code([(np.asarray(form.image), strip)], CREDIT_CODE).value == code


def test_a_smudged_ending_and_asterisks_that_look_like_dots():
    fields = fields_of(
        one(forms.licence(名称="示例市恒信商贸有很公司", 营业期限="2018年05月21日至......"))
    )
    assert (fields["name"], fields["valid_until"]) == (NAME, "indefinite")


def test_a_name_whose_start_is_painted_out_is_not_read():
    form = forms.licence()
    left, top, _, bottom = form.parts["名称"]
    form.image.paste((240, 236, 224), (left, top, left + 4 + 3 * 28, bottom))
    document = one(form)
    assert "name" not in fields_of(document) and "field_unreadable" in finding_codes(document)
