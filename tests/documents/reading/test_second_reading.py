"""A name that nearly matches is read again: a misreading is no mismatch, and a clear change is."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

import kanhe
from kanhe.documents.reading.second_reading import read_again
from tests import forms
from tests.forms import NAME, TODAY, fields_of, one


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none", workers=1) as assessor:
        yield assessor


def outcome(assessor, form, **declared):
    result = assessor.assess(forms.as_bytes(form), as_of=TODAY, declared=kanhe.Declared(**declared))
    return result.decision, [each.code for each in result.all_findings]


@pytest.mark.parametrize(
    "declared", [NAME.replace("恒", "永"), NAME.replace("贸", ""), NAME.replace("信", "信达")]
)
def test_one_clear_character_in_a_long_name_is_a_mismatch(assessor, declared):
    assert outcome(assessor, forms.licence(), name=declared) == (
        "review",
        ["declared_name_mismatch"],
    )


def smudged(person, look_alike):
    """The last character is printed as both, so that either is a fair reading."""
    pictures = [forms.licence(法定代表人=each).image for each in (person, look_alike)]
    return Image.blend(*pictures, 0.7)


def test_a_misreading_is_not(assessor):
    form = smudged("李明士", "李明土")
    first = assessor.assess(forms.as_bytes(form), as_of=TODAY).documents[0]
    assert first.fields.get("representative") != "李明士"
    assert outcome(assessor, form, person="李明士") in (("accept", []), ("accept", ["name_close"]))
    assert outcome(assessor, form, person="李明强")[0] == "review"


def test_a_wrong_first_reading_is_corrected_from_the_pixels():
    form = forms.licence()
    misread = replace(one(form).fields["name"], value=NAME.replace("恒", "桓"))
    again = read_again(np.asarray(form.image), misread, NAME)
    assert (again.value, again.certain) == (NAME, True)


def test_a_rare_character_in_a_short_name_is_taken_as_typed(assessor):
    assert outcome(assessor, forms.card_front(姓名="王𬍛"), person="王𬍛")[0] == "accept"


def test_the_town_that_begins_a_name_is_read_with_the_code_s_help():
    code = forms.credit_code("91340700MA5K3T7Q")
    pictures = [
        forms.licence(统一社会信用代码=code, 名称=f"{town}恒信商贸有限公司").image
        for town in ("铜陵", "铜陆")
    ]
    assert fields_of(one(Image.blend(*pictures, 0.55)))["name"] == "铜陵恒信商贸有限公司"
