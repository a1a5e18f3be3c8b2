"""Several documents on one page, each any way up."""

import numpy as np
import pytest
from PIL import Image

import kanhe
from kanhe.documents.geometry import turned_box
from tests import forms
from tests.forms import CODE, ID_NUMBER, TODAY

WRONG_CODE = CODE[:-2] + "33"
WRONG_NUMBER = ID_NUMBER[:15] + "7" + ID_NUMBER[16:]
# The kind, and the field and the drawn part that show which document it is and where.
LICENCE = ("business_licence", "credit_code", "统一社会信用代码")
FRONT, BACK = ("id_card_front", "id_number", "number"), ("id_card_back", "valid_until", "有效期限")
# For each document: what it is, its form, its value, its place, and its quarter turns clockwise.
PAGES = {
    "two licences, the lower one wrong": (
        (1100, 2640),
        [
            (LICENCE, forms.licence(), CODE, (50, 40), 0),
            (LICENCE, forms.licence(统一社会信用代码=WRONG_CODE), WRONG_CODE, (50, 1350), 0),
        ],
        {"credit_code_invalid", "several_businesses"},
    ),
    "a licence beside another person's card on its side": (
        (1700, 1330),
        [
            (LICENCE, forms.licence(), CODE, (40, 40), 0),
            (FRONT, forms.card_front(姓名="孙丽"), ID_NUMBER, (1130, 250), 1),
        ],
        {"holder_mismatch"},
    ),
    "the sides of a card lying opposite ways": (
        (1240, 1754),
        [
            (BACK, forms.card_back(), "2040-03-16", (220, 250), 0),
            (FRONT, forms.card_front(number=WRONG_NUMBER), WRONG_NUMBER, (220, 950), 2),
        ],
        {"id_number_invalid"},
    ),
    "three documents, three ways up": (
        (1750, 2000),
        [
            (LICENCE, forms.licence(), CODE, (250, 40), 3),
            (FRONT, forms.card_front(), ID_NUMBER, (40, 1300), 0),
            (BACK, forms.card_back(), "2040-03-16", (900, 1300), 2),
        ],
        set(),
    ),
    "a long screenshot": ((1080, 6000), [(LICENCE, forms.licence(), CODE, (40, 3300), 0)], set()),
}


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none", workers=1) as assessor:
        yield assessor


@pytest.mark.parametrize(("size", "placed", "findings"), PAGES.values(), ids=PAGES)
def test_each_is_found_with_its_boxes_and_turns(assessor, size, placed, findings):
    page = forms.Form(Image.new("RGB", size, "white"))
    for y in range(200, 3000 * (size[1] > 3000), 400):
        page.write(60, y, "店铺资质与商品详情，欢迎选购", 36)
    for _, form, _, place, turns in placed:
        page.image.paste(form.image.rotate(-90 * turns, expand=True), place)
    data = forms.as_bytes(page, "BMP")
    result = assessor.assess(data, as_of=TODAY)
    assert len(result.documents) == len(placed)
    for (kind, field, part), form, value, (x, y), turns in placed:
        (document,) = [each for each in result.documents if each.fields.get(field) == value]
        assert (document.kind, document.turns) == (kind, turns)
        box = turned_box(form.parts[part], np.asarray(form.image), -turns)
        on_page = tuple(edge + offset for edge, offset in zip(box, (x, y, x, y), strict=True))
        upright = turned_box(on_page, np.asarray(page.image), turns)
        assert document.field_details[field].box == pytest.approx(upright, abs=20)
    assert {each.code for each in result.all_findings} == findings
    assert assessor.assess(data, as_of=TODAY) == result  # This one comes from the cache.
