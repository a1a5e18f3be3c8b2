"""QR codes in all their forms, and their comparison with the print."""

import base64
import datetime
import json
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from kanhe.documents.kinds import all_kinds
from kanhe.documents.reading import qr
from tests import forms
from tests.forms import CODE, NAME, TODAY, as_read, credit_code, finding_codes, one

OTHER_CODE = credit_code("91449999MA5K3T8R")
SAYS = {"credit_code": CODE, "name": NAME, "representative": "李明华"}


def spellings(code, name, person):
    plain = f"统一社会信用代码：{code}；企业名称：{name}；法定代表人：{person}；登记机关：示例市"
    keyed = {"uniscid": code, "entName": name, "leRep": person}
    url = "http://example.invalid/q"
    return {
        "UTF-8": plain.encode(),
        "GBK": plain.encode("gbk"),
        "lines": f"{code}\r\n字号名称:{name}\r\n经营者姓名:{person}".encode(),
        "spaces": f"注册号:{code} 名称:{name} 地址:虚构路 负责人:{person}。".encode(),
        "URL": f"{url}?uscc={code}&qymc={name}&fddbr={person}".encode(),
        "percent-encoded": f"{url}?uscc={code}&qymc={quote(name)}&fddbr={quote(person)}".encode(),
        "percent-encoded GBK": f"{url}?t={quote(plain, encoding='gbk')}".encode(),
        "JSON": json.dumps(keyed, ensure_ascii=False).encode(),
        "escaped JSON": json.dumps(keyed).encode(),
        "Base64": base64.b64encode(plain.encode()),
        "Base64 in a URL": f"{url}?p={quote(base64.b64encode(plain.encode('gbk')))}&v=1".encode(),
        "URL-safe Base64": f"{url}?".encode() + base64.urlsafe_b64encode(plain.encode()),
    }


FORMS = spellings(*SAYS.values())


def scanned(*symbols, **printed):
    page = Image.new("RGB", (1300, 600), "white")
    for number, symbol in enumerate(symbols):
        page.paste(symbol, (100 + 600 * number, 100))
    return qr.scanned_fields(np.asarray(page), as_read(**printed).fields)


def values(fields):
    return {name.removeprefix(qr.PREFIX): field.value for name, field in fields.items()}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_of_content(content):
    assert values(scanned(forms.qr_code(content))) == SAYS


def test_a_light_code_on_a_dark_ground_and_its_box():
    symbol = ImageOps.invert(forms.qr_code(FORMS["UTF-8"]))
    fields = scanned(symbol)
    assert values(fields) == SAYS
    inside = (120, 120, 80 + symbol.width, 80 + symbol.height)
    assert fields["qr_name"].box == pytest.approx(inside, abs=6)


@pytest.mark.parametrize("codes", [(CODE, OTHER_CODE), (OTHER_CODE, CODE)])
def test_a_second_code_that_agrees_does_not_hide_one_that_differs(codes):
    fields = scanned(*map(forms.qr_code, codes), credit_code=CODE)
    assert values(fields) == {"credit_code": OTHER_CODE}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("注册号:110108000000016", {"registration_number": "110108000000016"}),
        ("许可证编号:JY14499990012343", {"licence_number": "JY14499990012343"}),
        ("成立日期:2018-05-21 00:00:00", {"established": "2018-05-21"}),
        ("营业期限:2018年5月21日至2038年5月20日", {"valid_until": "2038-05-20"}),
        ("营业期限:20180521至20380520", {"valid_until": "2038-05-20"}),
        ("经营期限:2018-05-21至长期", {"valid_until": "indefinite"}),
        ("营业期限:2018-05-21至", {}),
        ("营业期限:2018-05-21 ~ ", {}),
        ("营业期限:2018-05-21至2099-12-31", {}),
        ("法定代表人:李*华;登记机关名称:示例市市场监督管理局", {}),
        ("http://example.invalid/?id=914499991234567890ABCDEF", {}),
    ],
)
def test_other_values_and_what_is_no_value(text, expected):
    assert dict(qr.values_in(text.encode())) == expected


NAMES = st.text("示例市恒信商贸有限公司李明华王芳赵强喆堃", min_size=2, max_size=14)


@given(st.text("0123456789ABCDEFGHJKLMNPQRTUWXY", min_size=8, max_size=8), NAMES, NAMES)
def test_any_values_survive_every_form(body, name, person):
    said = credit_code(f"91449999{body}"), name, person
    for content in spellings(*said).values():
        assert dict(qr.values_in(content)) == dict(zip(SAYS, said, strict=True))


WORDS = r'名称 有效期至 成立日期 经营者 : = ; % %E5 \u \ud800 2020- 02- 30 至 李明华 "'
PIECES = [*WORDS.split(), " ", "\n"]


@given(st.binary() | st.lists(st.sampled_from(PIECES)).map(lambda each: "".join(each).encode()))
def test_any_content_gives_only_values_that_can_be_checked(content):
    said = {qr.PREFIX + name: value for name, value in qr.values_in(content)}
    assert all(value.isprintable() and value for value in said.values())
    assert finding_codes(as_read(**SAYS, **said)) <= {"qr_field_mismatch", "expired"}


PRINTED = SAYS | {"established": "2018-05-21", "valid_until": "2038-05-20"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("name", "示例市远大建材有限公司"),
        ("representative", "孙丽"),
        ("established", "2019-05-21"),
        ("valid_until", "2028-05-20"),
    ],
)
def test_each_value_is_compared(name, value):
    def findings(said):
        document = as_read(**PRINTED, **{qr.PREFIX + name: said})
        return [(e.code, e.detail) for e in all_kinds()[document.kind].check(document, TODAY)]

    assert findings(PRINTED[name]) == []
    assert findings(value) == [("qr_field_mismatch", name)]


def test_a_term_that_is_only_in_the_code_still_ends():
    document = as_read(**SAYS, qr_valid_until="2024-01-31")
    assert finding_codes(document) == {"expired"}
    assert finding_codes(document, as_of=datetime.date(2024, 1, 31)) == set()


def test_a_licence_whose_code_names_another_person():
    form = forms.licence(qr=f"名称：{NAME}；法定代表人：孙丽".encode("gbk"))
    assert finding_codes(one(form)) == {"qr_field_mismatch"}


def test_a_food_licence_whose_code_is_of_another_business():
    form = forms.food_licence()
    form.image.paste(forms.qr_code(f"社会信用代码：{OTHER_CODE}"), (850, 440))
    assert finding_codes(one(form, "food_licence")) == {"qr_code_mismatch"}
