"""Formats, orientation, quality, and what a file says about itself."""

import functools

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFilter

from kanhe._base.errors import InputError
from kanhe.assessment.rules import RULES
from kanhe.documents.loading import load_pages
from tests import forms
from tests.forms import CODE, as_bytes, credit_code, fields_of, finding_codes, read


@functools.cache
def upright():
    return fields_of(read(forms.licence())[0])


def exif(**tags):
    (data := Image.Exif()).update({ExifTags.Base[name]: value for name, value in tags.items()})
    return data


def on_desk(picture):
    desk = Image.new("RGB", (4000, 3000), (110, 80, 60))
    desk.paste(picture.resize((800, 880)), (2700, 300))
    return as_bytes(desk, "JPEG", quality=92)


def transparent(picture):
    ink = Image.new("RGBA", picture.size, (0, 0, 0, 0))
    ink.putalpha(picture.convert("L").point(lambda level: max(0, 235 - level)))
    return as_bytes(ink)


def watermarked(picture):
    mark = forms.Form(Image.new("RGBA", picture.size))
    for y in range(0, picture.height, 170):
        mark.write(0, y, "仅供平台入驻使用 再次复印无效 " * 3, 34, (150, 150, 150, 110))
    slanted = mark.image.rotate(30)
    picture.paste(slanted, (0, 0), slanted)
    return as_bytes(picture)


SAVINGS = {
    **{
        name: functools.partial(as_bytes, format=name)
        for name in ("JPEG", "WEBP", "GIF", "TIFF", "PDF")
    },
    **{
        f"turned {d}": lambda p, d=d: as_bytes(p.rotate(d, expand=True), "BMP")
        for d in (90, 180, 270)
    },
    "EXIF rotation": lambda p: as_bytes(
        p.rotate(90, expand=True), "JPEG", exif=exif(Orientation=6)
    ),
    "EXIF mirror": lambda p: as_bytes(
        p.transpose(Image.FLIP_LEFT_RIGHT), "JPEG", exif=exif(Orientation=2)
    ),
    "skewed": lambda p: as_bytes(p.rotate(-20, Image.BICUBIC, True, fillcolor="grey"), "BMP"),
    "perspective": lambda p: as_bytes(
        p.transform(p.size, Image.QUAD, (-150, -50, 0, 1100, 1000, 1200, 1150, -90), Image.BICUBIC),
        "BMP",
    ),
    "CMYK": lambda p: as_bytes(p.convert("CMYK"), "JPEG"),
    "16-bit": lambda p: as_bytes(
        Image.fromarray(np.asarray(p.convert("L")).astype(np.uint16) * 257)
    ),
    "transparent": transparent,
    "watermarked": watermarked,
    "on a desk": on_desk,
}


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_the_same_fields_however_it_was_saved(save):
    (document,) = read(save(forms.licence().image))
    assert upright()["credit_code"] == CODE
    assert fields_of(document) == upright()
    marked = {"restricted_use"} if save is watermarked else set()
    assert finding_codes(document) - {"photocopy"} == marked  # Some of these forms are grey.


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_several_pages(format):
    rest = [forms.card_front().image, forms.card_back().image]
    data = as_bytes(forms.licence(), format, save_all=True, append_images=rest)
    assert [each.kind for each in read(data)] == [
        "business_licence",
        "id_card_front",
        "id_card_back",
    ]


def with_glare(form):
    left, top, right, bottom = form.parts["统一社会信用代码"]
    picture = form.image.point(lambda level: level * 0.8)
    ImageDraw.Draw(picture).ellipse((left + 60, top - 40, right - 40, bottom + 18), "white")
    return picture


@pytest.mark.parametrize(
    ("spoil", "finding"),
    [
        (lambda form: form.image.filter(ImageFilter.GaussianBlur(6)), "blurred"),
        (lambda form: form.image.resize((170, 187), Image.LANCZOS), "low_resolution"),
        (lambda form: form.image.crop((0, 0, 540, 1100)), "cropped"),
        (with_glare, "glare"),
    ],
)
def test_a_poor_picture_is_never_suspicious(spoil, finding):
    found = finding_codes(*read(spoil(forms.licence())))
    assert finding in found
    assert {RULES[code].effect for code in found} == {"resubmit"}


def test_editing_software_is_noted():
    (document,) = read(as_bytes(forms.licence(), "JPEG", exif=exif(Software="Adobe Photoshop 25")))
    assert [(finding.code, finding.detail) for finding in document.findings] == [
        ("editing_software", "Photoshop")
    ]


def test_pdf_text_over_a_scan():
    form, other = forms.licence(), credit_code("91449999MA5K3T7R")
    left, top, right, bottom = form.parts["统一社会信用代码"]
    box = (left, top, right + 30, bottom)
    (retyped,) = read(forms.pdf_with_text(form.image, {box: other}))
    assert (fields_of(retyped)["credit_code"], finding_codes(retyped)) == (
        other,
        {"pdf_field_overlaid"},
    )
    assert finding_codes(
        *read(forms.pdf_with_text(form.image, {(600, 900, 900, 940): "COPY"}))
    ) == {"pdf_text_overlaid"}
    invisible = forms.pdf_with_text(
        form.image, {box: CODE}, mode=3
    )  # As a scanner's OCR leaves it.
    assert finding_codes(*read(invisible)) == set()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"submission,file\n", "is not a picture or a PDF"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is not a picture or a PDF"),
        (b"%PDF-1.4\nnothing", "damaged PDF"),
        (b"PK\3\4....OFD.xml", "OFD document; export it as PDF"),
        (as_bytes(forms.licence(), "JPEG")[:9000], "damaged or cut short"),
        (as_bytes(forms.licence())[:9000], "damaged or cut short"),
    ],
    ids=range(6),
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        list(load_pages(data))


def test_every_awkward_file_gives_pages_or_a_clear_refusal(real_data):
    refused = {}
    for path in (real_data / "awkward").glob("*/*"):
        try:
            assert all(page.pixels.shape[2] == 3 for page in load_pages(path.read_bytes()))
        except InputError as error:
            refused[path.name] = str(error)
    assert "send a copy without a password" in refused.pop("libreoffice-writer-password.pdf")
    assert all("send it as JPEG" in refused.pop(each.name) for each in real_data.rglob("*.heic"))
    assert refused and all(
        name.endswith(".ofd") and "export it as PDF" in why for name, why in refused.items()
    )
