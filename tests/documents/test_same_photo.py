"""Recognising one photograph after its text was changed."""

import functools
import io
import itertools

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.realdata import picture_of
from kanhe.documents.geometry import enclosing
from kanhe.documents.same_photo import Signature, compare, signature_of
from kanhe.synth.drawing import RED_INK, seal
from tests import forms
from tests.photos import OTHER_VALUES, photographed


def sheet(qr="1", seal_at=(700, 800), **values):
    """A licence with a border, an emblem, a seal and a QR code."""
    form = forms.licence(qr=qr and f"http://example.com/licences/index.html?number={qr}", **values)
    form.place("emblem", seal(RED_INK).reduce(3), 470, 150)
    form.place("seal", seal(RED_INK), *seal_at)
    return ImageOps.expand(ImageOps.expand(form.image, 5, (120, 110, 60)), 40, (240, 236, 224))


def scanned(picture, angle=0.5):
    return picture.rotate(angle, Image.BICUBIC, fillcolor=(240, 236, 224))


def uploaded(picture, scale=1.0, quality=85):
    smaller = picture.resize([round(side * scale) for side in picture.size], Image.LANCZOS)
    data = forms.as_bytes(smaller, "JPEG", quality=quality)
    return signature_of(np.asarray(Image.open(io.BytesIO(data))))


def found(new, earlier):
    return compare(new, earlier) if new.query_marks() & earlier.marks() else None


@functools.cache
def original():
    return uploaded(photographed(sheet()))


@pytest.mark.parametrize(("scale", "quality"), [(0.5, 50), (1, 95), (1.5, 70)])
def test_a_photograph_is_found_with_every_value_changed(scale, quality):
    copy = uploaded(photographed(sheet(qr="2", **OTHER_VALUES)), scale, quality)
    assert found(copy, original()).evidence == "light"


@pytest.mark.parametrize(
    "disguise",
    [
        lambda picture: picture.crop((30, 12, picture.width - 8, picture.height - 25)),
        lambda picture: ImageOps.expand(picture, (70, 20, 40, 90), "white"),
        lambda picture: picture.rotate(1.5, Image.BICUBIC, fillcolor="white"),
        lambda picture: ImageEnhance.Brightness(picture).enhance(0.8),
    ],
    ids=["cropped", "margin", "rotated", "darker"],
)
def test_a_disguised_copy_is_found(disguise):
    assert found(uploaded(disguise(photographed(sheet(**OTHER_VALUES)))), original())


def test_the_boxes_cover_an_erased_name_in_the_new_pages_pixels():
    edited = photographed(sheet(名称=" "))
    difference = np.asarray(edited) != np.asarray(photographed(sheet()))
    left, top, right, bottom = Image.fromarray(difference.any(axis=2)).getbbox()
    boxes = found(uploaded(ImageOps.expand(edited, 100, "white"), 0.5), original()).boxes
    covered = np.array(enclosing(boxes))
    assert covered == pytest.approx((np.array([left, top, right, bottom]) + 100) / 2, abs=20)


def test_a_box_of_the_earlier_page_is_found_on_the_new_one():
    copy = uploaded(ImageOps.expand(photographed(sheet()), 100, "white"), 0.5)
    box = found(copy, original()).on_new_page((200, 300, 600, 400))
    assert box == pytest.approx((150, 200, 350, 250), abs=3)


def test_an_unedited_copy_has_no_boxes():
    assert found(uploaded(photographed(sheet()), 0.7, 60), original()).boxes == ()


def test_other_photographs_of_one_layout_do_not_match():
    pages = [uploaded(photographed(sheet(), seed)) for seed in range(6)]
    assert not any(compare(*pair) for pair in itertools.combinations(pages, 2))


def test_another_sheet_under_the_same_light_does_not_match():
    other = photographed(sheet(qr="2", **OTHER_VALUES), folds=1)
    assert compare(uploaded(other), original()) is None


def test_electronic_licences_of_one_bureau_do_not_match():
    pages = [uploaded(sheet(qr=str(number), 名称=f"示例{number}号商店")) for number in range(6)]
    for one, other in itertools.combinations(pages, 2):
        assert compare(one, other) is None
        assert not one.query_marks() & other.marks()


def test_a_straight_page_matches_by_its_own_qr_code():
    assert found(uploaded(sheet(**OTHER_VALUES), 0.8), uploaded(sheet())).evidence == "qr_code"


def test_an_edited_scan_matches_but_other_scans_do_not():
    scan = uploaded(scanned(sheet()))
    assert found(uploaded(scanned(sheet(**OTHER_VALUES)), 0.8), scan).evidence == "scan"
    for other in (
        scanned(sheet(**OTHER_VALUES), 0.9),
        scanned(sheet(qr=None, seal_at=(712, 806), **OTHER_VALUES)),
        scanned(sheet(qr="2", **OTHER_VALUES)),
    ):
        assert compare(uploaded(other), scan) is None


@pytest.mark.parametrize("draw", [forms.licence, forms.food_licence, forms.card_front])
def test_a_plain_drawing_does_not_even_match_itself(draw):
    signature = uploaded(draw().image)
    assert compare(signature, signature) is None


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (40, 30), (600, 800)])
def test_a_page_of_any_shape_has_a_signature(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, np.zeros_like(noise), np.full_like(noise, 255)):
        signature = signature_of(pixels)
        assert msgspec.json.decode(msgspec.json.encode(signature), type=Signature) == signature
        assert compare(signature, original()) is None
        match = compare(signature, signature)
        assert match is None or (match.evidence, match.boxes) == ("light", ())


@pytest.mark.parametrize("coding", [msgspec.json, msgspec.msgpack])
def test_a_signature_is_small_and_can_be_stored(coding):
    data = coding.encode(original())
    assert coding.decode(data, type=Signature) == original()
    assert len(data) < 8000
    assert original().marks() <= original().query_marks()
    assert len(original().query_marks()) <= 96


def test_a_signature_of_another_version_matches_nothing():
    assert compare(original(), msgspec.structs.replace(original(), version=0)) is None


def test_filled_templates_match_those_of_the_same_blank(real_data):
    paths = sorted((real_data / "filled-templates").glob("*.jpg"))
    pages = [(path.name[0], signature_of(np.asarray(picture_of(path)))) for path in paths]
    assert len(pages) == 20
    for (blank, new), (other, earlier) in itertools.combinations(pages, 2):
        match = found(new, earlier)
        assert bool(match and match.boxes) == (blank == other)


def test_real_licences_do_not_match_each_other(real_data):
    paths = sorted((real_data / "licences").glob("*.jpg"))
    pages = [signature_of(np.asarray(picture_of(path))) for path in paths]
    assert len(pages) > 50
    assert not any(compare(*pair) for pair in itertools.combinations(pages, 2))
