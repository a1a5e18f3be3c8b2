"""Bank permits, trademark certificates, and the wrapped values of food licences and ID cards."""

import datetime

import pytest

from tests import forms
from tests.documents import layouts
from tests.forms import CODE, NAME, fields_of, finding_codes, one

LONG_NAME = ("示例市恒信长远国际供应链管理与进出", "口贸易有限公司")
ACCOUNT = {
    "name": NAME,
    "representative": "李明华",
    "approval_number": "J9999000123401",
    "account_number": "9999001234567890",
}


def test_the_old_bank_permit():
    document = one(layouts.bank_permit(), "bank_permit")
    assert fields_of(document) == ACCOUNT | {"bank": "示例银行股份有限公司东区支行"}
    assert finding_codes(document) == set()


@pytest.mark.parametrize(
    "name",
    ["示例市恒信长远国际供应链管理与贸易服务有限公司", LONG_NAME, "李明华"],
    ids=["touching the sentence", "wrapped", "a sole trader's own"],
)
def test_the_name_in_the_old_permit_s_sentence(name):
    assert fields_of(one(layouts.bank_permit(name), "bank_permit"))["name"] == "".join(name)


@pytest.mark.parametrize("name", [NAME, LONG_NAME], ids=["short", "wrapped"])
def test_the_sheet_of_account_details(name):
    document = one(layouts.account_sheet(name), "bank_permit")
    bank = "示例农村商业银行股份有限公司东区虚构路支行"
    assert fields_of(document) == ACCOUNT | {"name": "".join(name), "bank": bank}
    assert finding_codes(document) == set()


def test_a_trademark_certificate():
    document = one(layouts.trademark(), "trademark_certificate")
    assert fields_of(document) == {
        "trademark_number": "99912345",
        "name": NAME,
        "valid_from": "2021-04-07",
        "valid_until": "2031-04-06",
    }
    assert finding_codes(document) == set()


def test_an_old_trademark_certificate():
    document = one(layouts.old_trademark(), "trademark_certificate")
    assert fields_of(document) == {
        "trademark_number": "9991234",
        "name": NAME,
        "valid_from": "2015-09-14",
        "valid_until": "2025-09-13",
    }
    assert finding_codes(document, as_of=datetime.date(2025, 9, 14)) == {"expired"}


@pytest.mark.parametrize(
    ("printed", "holder"),
    [
        (f"李明华{forms.ID_NUMBER}", "李明华"),
        ("王芳（449999********1240）", "王芳"),
        ("赵国城", "赵国城"),
        (LONG_NAME, "".join(LONG_NAME)),
    ],
)
def test_the_holder_of_a_trademark(printed, holder):
    document = one(layouts.trademark(printed), "trademark_certificate")
    assert fields_of(document)["name"] == holder
    assert finding_codes(document) == set()


def test_a_trademark_s_term_must_have_its_end():
    document = one(layouts.trademark(until=""), "trademark_certificate")
    assert [(each.code, each.detail) for each in document.findings] == [
        ("field_unreadable", "valid_until")
    ]


def test_a_bar_over_the_end_of_an_account_s_name():
    form = layouts.account_sheet(NAME + "东区分公司")
    _, top, right, bottom = form.parts["账户名称："]
    form.image.paste("black", (right - 134, top, right, bottom))
    assert finding_codes(one(form, "bank_permit")) == {"field_covered"}


def test_a_food_licence_with_two_columns_and_wrapped_values():
    name = ("示例市第三实验中学附属幼儿园南区", "教工食堂")
    items = (
        "预包装食品销售(含冷藏冷冻食品)；散装",
        "食品销售(不含熟食)；热食类食品制售；",
        "自制饮品制售",
    )
    document = one(layouts.wide_food_licence(经营者名称=name, 经营项目=items), "food_licence")
    assert fields_of(document) == {
        "licence_number": "JY14499990012343",
        "name": "".join(name),
        "credit_code": CODE,
        "representative": "李明华",
        "valid_until": "2028-03-09",
        "permitted_items": "".join(items).replace("；", ";"),
    }
    assert finding_codes(document, name="".join(name)) == set()


@pytest.mark.parametrize(
    "rows",
    [
        {"有效期至": None, "有效期自": "2022年07月01日至2027年06月30日"},
        {"有效期至": None, "有效期自：": "2022年07月01日", "有效期至 ": "2027年06月30日"},
    ],
    ids=["one row", "two rows"],
)
def test_a_food_licence_with_both_ends_of_its_term(rows):
    document = one(forms.food_licence(**rows), "food_licence")
    term = [fields_of(document).get(name) for name in ("valid_from", "valid_until")]
    assert (term, finding_codes(document)) == (["2022-07-01", "2027-06-30"], set())


@pytest.mark.parametrize(
    "address",
    [
        ("示例省示例市东区虚构街", "道长青路88号3栋2单元", "1201室"),
        ("示例省示例县长青镇民族", "村4组"),
        ("示例省示例县长青镇新村", "7号"),
    ],
)
def test_the_whole_address_on_an_id_card(address):
    document = one(forms.card_front(住址=address), "id_card_front")
    assert fields_of(document)["address"] == "".join(address)
    assert fields_of(document)["id_number"] == forms.ID_NUMBER


def test_an_id_card_under_its_holder_s_watermark():
    form = layouts.stamped(
        forms.card_front(), "仅用于青禾商城开店认证", (400, 250), 40, 20, (110, 110, 110, 150)
    )
    assert fields_of(one(form, "id_card_front"))["address"] == "示例市虚构路1号"
