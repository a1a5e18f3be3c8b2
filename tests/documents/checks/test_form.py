"""The form of a licence, and what its layout, its code and its seal must agree on."""

import pytest
from PIL import Image

import kanhe
from kanhe.documents.values import places
from tests import forms
from tests.documents import layouts
from tests.forms import CODE, TODAY, as_read, credit_code, fields_of, finding_codes, one

SOLE_TRADER = credit_code("92449999MA5K3T7Q")
NUMBERED = credit_code("9144999957312468")
XIAMEN = "91350299M0007XXXX1"
COMPANY = {"credit_code": SOLE_TRADER, "entity_type": "有限责任公司"}


def without(part):
    return forms.licence(parts=set(forms.FORM_PARTS) - {part})


PICTURES = {
    "typed page": (lambda: forms.licence(parts=()), {"typed_page"}, "review"),
    "typed page with a seal": (lambda: forms.licence(parts=["seal"]), {"typed_page"}, "review"),
    "photocopy": (lambda: forms.licence().image.convert("L"), {"photocopy"}, "accept"),
    "top cut off": (
        lambda: forms.licence().image.crop((0, 180, 1000, 1250)),
        {"form_cropped"},
        "resubmit",
    ),
    "bottom cut off": (
        lambda: forms.licence().image.crop((0, 0, 1000, 880)),
        {"form_cropped"},
        "resubmit",
    ),
    "no emblem": (lambda: without("emblem"), {"emblem_missing"}, "review"),
    "no seal": (lambda: without("seal"), {"seal_missing"}, "review"),
    "photocopy with no seal": (
        lambda: without("seal").image.convert("L"),
        {"photocopy", "seal_faded"},
        "resubmit",
    ),
}


@pytest.mark.parametrize(("draw", "findings", "decision"), PICTURES.values(), ids=PICTURES)
def test_a_typed_page_a_photocopy_and_a_cropped_photo_are_told_apart(draw, findings, decision):
    assert finding_codes(one(draw())) == findings
    assert kanhe.Policy().decide(findings, None, failed=False) == decision


def test_a_wide_licence_with_an_early_date_a_far_seal_no_border_and_no_qr_code():
    office = "成都市武侯区行政审批局"
    picture = layouts.wide_licence(office, "2018 年 06 月 12 日").image
    for box in ((1110, 160, 1300, 340), (20, 0, 60, 1060), (1440, 0, 1480, 1060)):
        picture.paste(layouts.PAPER, box)
    desk = Image.new("RGB", (1800, 1200), layouts.PAPER)
    desk.paste(picture, (150, 70))
    document = one(desk)
    assert [fields_of(document).get(name) for name in ("authority", "issued")] == [
        office,
        "2018-06-12",
    ]
    assert finding_codes(document) == {
        *("layout_date_mismatch", "seal_place_mismatch", "border_missing", "qr_code_missing")
    }


def test_an_upright_licence_of_a_business_that_is_too_young_for_it():
    changes = {"统一社会信用代码": None, "成立日期": "2022年03月08日", "营业期限": None}
    form = forms.licence(qr=CODE, **changes)
    form.write(440, 286, f"统一社会信用代码 {CODE}", 22)
    document = one(form)
    assert (document.layout, finding_codes(document)) == ("vertical", {"layout_date_mismatch"})


def test_a_few_words_do_not_make_a_licence_with_no_seal_electronic():
    form = without("seal")
    form.write(70, 1180, "电子营业执照文件仅供信息参考", 20)
    assert [(each.code, each.detail) for each in one(form).findings] == [
        ("field_unreadable", "authority")
    ]


def test_a_registry_s_page_is_no_licence():
    rows = {"登记状态": "存续（在营、开业、在册）", "核准日期": "2023年02月01日"}
    form = forms.licence("营业执照信息", parts=(), **rows)
    assert finding_codes(one(form)) == {"registry_page"}


@pytest.mark.parametrize(
    ("layout", "fields", "findings"),
    [
        ("horizontal", {"issued": "2019-03-01", "established": "2003-01-09"}, set()),
        ("horizontal", {"issued": "2016-07-01"}, {"layout_date_mismatch"}),
        ("vertical", {"issued": "2019-11-20"}, set()),
        ("vertical", {"issued": "2022-11-20"}, {"layout_date_mismatch"}),
        ("before 2014", {"established": "2018-05-21"}, {"layout_date_mismatch"}),
        ("", {"issued": "2019-03-01", "established": "2021-01-09"}, {"issued_before_founded"}),
        # The style of the code.
        ("", {"credit_code": NUMBERED, "established": "2011-04-02"}, set()),
        ("", {"credit_code": NUMBERED, "established": "2021-04-02"}, {"code_date_mismatch"}),
        ("", {"established": "2004-04-02"}, set()),
        # A sole trader that became a company.
        ("horizontal", COMPANY | {"issued": "2025-03-03"}, {"converted_business"}),
        ("horizontal", COMPANY | {"issued": "2021-03-03"}, {"entity_type_mismatch"}),
        ("vertical", COMPANY, {"entity_type_mismatch"}),
        ("horizontal", {"entity_type": "个体工商户"}, {"entity_type_mismatch"}),
        # The first codes of Fujian.
        ("", {"credit_code": XIAMEN, "established": "2015-07-06"}, {"early_credit_code"}),
        ("", {"credit_code": XIAMEN, "established": "2019-07-06"}, {"credit_code_invalid"}),
        (
            "",
            {"credit_code": "9144" + XIAMEN[4:], "established": "2015-07-06"},
            {"credit_code_invalid"},
        ),
        # The seal's place.
        ("", {"authority": "珠海市横琴新区工商行政管理局"}, set()),
        ("", {"authority": "洛阳市市场监督管理局"}, {"seal_place_mismatch"}),
        ("", {"authority": "洛阳市市场监督管理局", "address": "河南省示例市"}, {"region_mismatch"}),
    ],
)
def test_what_the_fields_must_agree_on(layout, fields, findings):
    document = as_read(layout=layout, **{"credit_code": CODE} | fields)
    assert finding_codes(document, as_of=TODAY) == findings


@pytest.mark.parametrize(
    ("read", "corrected"),
    [("南京市玄武区", "南京市玄武区"), ("南京市玄式区", "南京市玄武区"), ("示例市", None)],
)
def test_the_place_in_a_seal_must_be_a_real_one(read, corrected):
    assert places.corrected(read) == corrected
