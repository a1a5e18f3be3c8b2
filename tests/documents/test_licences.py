"""Licences, from pixels to findings."""

import datetime

import pytest

from tests import forms
from tests.forms import CODE, NAME, credit_code, fields_of, finding_codes, one, read

SOLE_TRADER = credit_code("92449999MA5K3T7Q")
ENDS_IN_ZERO = next(
    code for n in range(100) if (code := credit_code(f"91449999MA5K3T{n:02}"))[-1] == "0"
)


def test_a_company_s_licence():
    document = one(forms.licence())
    assert fields_of(document) == {
        "credit_code": CODE,
        "name": NAME,
        "entity_type": "有限责任公司(自然人独资)",
        "representative": "李明华",
        "established": "2018-05-21",
        "address": "示例市虚构路1号",
        "scope": "日用百货销售",
        "valid_from": "2018-05-21",
        "valid_until": "indefinite",
    }
    assert finding_codes(document) == set()


HONEST = {
    "sole trader": (
        {
            "统一社会信用代码": SOLE_TRADER,
            "名称": "示例市小李早点铺",
            "类型": "个体工商户",
            "法定代表人": None,
        }
        | {"经营者": "李明华", "成立日期": None, "注册日期": "2021年11月11日", "营业期限": None},
        {
            "credit_code": SOLE_TRADER,
            "name": "示例市小李早点铺",
            "representative": "李明华",
            "established": "2021-11-11",
        },
    ),
    "branch": (
        {
            "名称": NAME + "东区分公司",
            "类型": "有限责任公司分公司",
            "法定代表人": None,
            "负责人": "王芳",
        },
        {"name": NAME + "东区分公司", "representative": "王芳"},
    ),
    "partnership": (
        {
            "名称": "示例市恒信投资中心（有限合伙）",
            "类型": "有限合伙企业",
            "法定代表人": None,
            "执行事务合伙人": "赵强",
        },
        {"name": "示例市恒信投资中心(有限合伙)", "representative": "赵强"},
    ),
    "title too faint to read": (
        {"title": "", "营业期限": None, "经营范围": None},
        {"credit_code": CODE},
    ),
    "wrapped name": (
        {"名称": ("示例市恒信长远国际供应链管理与进出", "口贸易有限公司")},
        {"name": "示例市恒信长远国际供应链管理与进出口贸易有限公司"},
    ),
    "name with a gap": ({"法定代表人": "王    芳"}, {"representative": "王芳"}),
    "name with a dot": ({"法定代表人": "买买提•艾力"}, {"representative": "买买提·艾力"}),
    "dotted date": ({"成立日期": "2018.5.21"}, {"established": "2018-05-21"}),
    "date in words": ({"成立日期": "二〇一八年五月二十一日"}, {"established": "2018-05-21"}),
    "full-width digits": ({"成立日期": "２０１８年５月２１日"}, {"established": "2018-05-21"}),
    "O for 0 and I for 1": (
        {"统一社会信用代码": ENDS_IN_ZERO.replace("0", "O").replace("1", "I")},
        {"credit_code": ENDS_IN_ZERO},
    ),
    **{
        f"term {term}": ({"营业期限": term}, {"valid_until": "indefinite"})
        for term in ("长期", "永久", "2018年05月21日至不约定期限", "2018年05月21日至******")
    },
    **{
        f"code {code}": ({"统一社会信用代码": code}, {"credit_code": code})
        for code in (credit_code("N2449999MF12A4B6"), credit_code("5244999912345678"), ENDS_IN_ZERO)
    },
}


@pytest.mark.parametrize(("changes", "expected"), HONEST.values(), ids=HONEST)
def test_honest_variants_are_read_and_not_accused(changes, expected):
    document = one(forms.licence(**changes))
    assert {name: fields_of(document).get(name) for name in expected} == expected
    assert finding_codes(document) == set()


@pytest.mark.parametrize("place", [3, 9, 12, 17])
def test_a_changed_character_stays_wrong_and_is_reported(place):
    wrong = CODE[:place] + ("6" if CODE[place] != "6" else "2") + CODE[place + 1 :]
    form = forms.licence(统一社会信用代码=wrong)
    document = one(form)
    assert fields_of(document)["credit_code"] == wrong
    assert finding_codes(document) == {"credit_code_invalid"}
    assert document.fields["credit_code"].box == pytest.approx(
        form.parts["统一社会信用代码"], abs=16
    )


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({"统一社会信用代码": SOLE_TRADER}, "converted_business"),
        ({"统一社会信用代码": credit_code("91289999MA5K3T7Q")}, "region_unknown"),
        ({"住所": "浙江省示例市虚构路1号"}, "region_mismatch"),
        ({"营业期限": "2018年05月21日至2017年05月20日"}, "dates_out_of_order"),
        ({"营业期限": "2018年05月21日至2023年05月20日"}, "expired"),
        ({"成立日期": "2098年05月21日"}, "date_in_future"),
        ({"qr": f"http://example.invalid/?uniscid={SOLE_TRADER}"}, "qr_code_mismatch"),
    ],
)
def test_findings(changes, finding):
    assert finding_codes(one(forms.licence(**changes))) == {finding}


@pytest.mark.parametrize(
    ("number", "findings"),
    [("110108000000016", set()), ("110108000000017", {"registration_number_invalid"})],
)
def test_a_licence_with_a_15_digit_number_is_superseded(number, findings):
    dates = {"成立日期": "2009年05月21日", "营业期限": "2009年05月21日至长期"}
    document = one(forms.licence("企业法人营业执照", 统一社会信用代码=None, 注册号=number, **dates))
    assert document.numbers == {"registration_number": number}
    assert finding_codes(document) == {"licence_superseded", *findings}
    assert finding_codes(document, as_of=datetime.date(2017, 12, 31)) == findings


def test_a_qr_code_that_agrees():
    document = one(forms.licence(qr=f"http://example.invalid/?uniscid={CODE}"))
    assert fields_of(document)["qr_credit_code"] == CODE
    assert finding_codes(document) == set()


def test_a_food_licence_alone_and_against_the_business_licence():
    food, business = one(forms.food_licence(), "food_licence"), one(forms.licence())
    assert fields_of(food) == {
        "licence_number": "JY14499990012343",
        "name": NAME,
        "credit_code": CODE,
        "representative": "李明华",
        "valid_until": "2028-03-09",
    }
    assert finding_codes(food, business) == set()
    other = one(forms.food_licence(社会信用代码=SOLE_TRADER), "food_licence")
    assert finding_codes(other, business) == {"food_licence_mismatch"}


def test_a_production_licence_with_a_doubtful_number_is_not_accused():
    form = forms.food_licence("食品生产许可证", 许可证编号="SC10644999901230")
    assert finding_codes(one(form, "food_licence")) == {"food_licence_number_invalid"}


def test_a_letter_that_mentions_a_licence_is_not_one():
    rows = {"一、": "乙方应提供营业执照复印件一份", "二、": "法定代表人签字后本合同生效"}
    one(forms.sheet_of((1000, 700), "合作协议", rows, 60), "other")


def test_the_main_job_on_a_real_licence(real_data):
    (document,) = read((real_data / "licences" / "003.jpg").read_bytes())
    assert fields_of(document)["credit_code"] == "91410105MA446NH017"
    assert finding_codes(document) == set()
