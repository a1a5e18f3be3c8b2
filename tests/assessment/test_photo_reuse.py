"""The same photograph with other text, in a batch."""

import dataclasses
import itertools

import pytest
from msgspec.structs import replace
from PIL import Image

import kanhe
from benchmarks.checks.same_photo import specimens
from kanhe.assessment.photo_edits import Photo
from kanhe.documents.geometry import overlap
from kanhe.documents.loading import load_pages
from kanhe.documents.reader import read_page
from kanhe.documents.submission import Submission
from kanhe.documents.transcript import transcripts
from tests import forms
from tests.photos import OTHER_VALUES, photographed, resized_jpeg


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none", workers=1) as running:
        yield running


def batch(assessor, *files, merchants=None):
    """The ids are "0", "1" and so on. By default each file has its own merchant."""
    merchants = merchants or range(len(files))
    submissions = (
        dataclasses.replace(Submission.of_files(file), id=str(number), merchant=str(merchant))
        for number, (file, merchant) in enumerate(zip(files, merchants, strict=True))
    )
    return list(assessor.assess_all(submissions, as_of=forms.TODAY))


def photo(seed=0, **values):
    return photographed(forms.licence(**values).image, seed)


def reuse_in(result):
    return {(e.code, e.other_submission) for e in result.all_findings if "reused" in e.code}


def boxed_fields(document):
    boxes = [each.box for each in document.findings if each.code == "photo_reused"]
    return {name for name, each in document.field_details.items() if each.box in boxes}


def test_every_changed_field_is_boxed_but_only_under_another_merchant(assessor):
    files = forms.as_bytes(photo()), *[resized_jpeg(photo(**OTHER_VALUES))] * 2
    first, own, other = batch(assessor, *files, merchants="aab")
    assert reuse_in(first) == reuse_in(own) == set()
    assert ("photo_reused", "0") in reuse_in(other) and other.decision == "review"
    changed = {"credit_code", "name", "representative", "established", "address"}
    assert boxed_fields(other.documents[0]) == changed


def test_one_changed_field_is_boxed_and_a_plain_copy_is_no_edit(assessor):
    pictures = resized_jpeg(photo(), 0.55, 50), resized_jpeg(photo(法定代表人="欧阳春"))
    _, copy, edited = batch(assessor, forms.as_bytes(photo()), *pictures)
    assert reuse_in(copy) == {("document_reused", "0")}
    assert reuse_in(edited) == {("document_reused", "0"), ("photo_reused", "0")}
    assert boxed_fields(edited.documents[0]) == {"representative"}


def test_an_erased_field_is_boxed_where_it_was(assessor):
    first, erased = batch(assessor, forms.as_bytes(photo()), resized_jpeg(photo(住所=" "), 1.5))
    (box,) = [each.box for each in erased.all_findings if each.code == "photo_reused"]
    was = [1.5 * edge for edge in first.documents[0].field_details["address"].box]
    assert box == pytest.approx(was, abs=6)


def test_the_boxes_are_right_on_a_page_with_two_documents(assessor):
    def beside_a_card(licence):
        page = Image.new("RGB", (1100, 1950), "white")
        page.paste(forms.card_front().image, (150, 40))
        page.paste(licence, (50, 650))
        return forms.as_bytes(page)

    _, edited = batch(assessor, beside_a_card(photo()), beside_a_card(photo(住所="别处大街208号")))
    card, licence = sorted(edited.documents, key=lambda each: each.kind, reverse=True)
    assert (boxed_fields(card), boxed_fields(licence)) == (set(), {"address"})


def test_honest_licences_of_one_layout_do_not_match(assessor):
    third = OTHER_VALUES | {"统一社会信用代码": "91350100M000100Y43", "名称": "示例市永泰食品店"}
    pictures = photo(), photo(1, **OTHER_VALUES), forms.licence(**third | {"法定代表人": "王芳"})
    results = batch(assessor, *map(forms.as_bytes, pictures))
    assert [reuse_in(each) for each in results] == [set()] * 3


def test_specimens_do_not_match(assessor):
    results = batch(assessor, *(forms.as_bytes(Image.fromarray(each)) for each in specimens(8)))
    assert {each.documents[0].kind for each in results} == {"business_licence"}
    assert [reuse_in(each) for each in results] == [set()] * 8


@pytest.fixture(scope="module")
def original():
    (reading,) = read_page(next(load_pages(forms.as_bytes(photo()))))
    return Photo.of(next(transcripts(reading)))


@pytest.mark.parametrize(
    ("name", "value", "certain", "edited"),
    [
        ("name", "示例市恒倍商贸有限公司", True, False),
        ("name", "示例市恒信商贸", True, False),
        ("name", "示例市永泰食品有限公司", False, False),
        ("name", "示例市永泰食品有限公司", True, True),
        ("representative", "李明毕", True, False),
        ("representative", "李小红", True, True),
        ("credit_code", forms.credit_code("91449999MA5K3T7R"), True, True),
        ("scope", "销售百货日用", True, False),
    ],
)
def test_where_the_ink_seems_the_same_a_misreading_is_no_edit(
    original, name, value, certain, edited
):
    field = original.fields[name]._replace(value=value, certain=certain)
    copy = replace(original, fields=original.fields | {name: field})
    assert copy.edits(original) == [field.box] * edited


def test_filled_templates_name_an_earlier_fake_of_their_blank(assessor, real_data):
    paths = sorted((real_data / "filled-templates").glob("*.jpg"))
    blanks = [list(group)[:3] for _, group in itertools.groupby(paths, lambda each: each.name[0])]
    results = batch(assessor, *blanks[0], *blanks[1])
    first, second = {("photo_reused", "0")}, {("photo_reused", "3")}
    assert [reuse_in(each) for each in results] == [set(), first, first, set(), second, second]
    name = (document := results[1].documents[0]).field_details["name"].box
    assert any(overlap(name, e.box) > 0.9 for e in document.findings if e.code == "photo_reused")
