"""Labels in metadata which say that AI made a picture."""

import contextlib
import html
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from kanhe._base.errors import InputError
from kanhe.documents.loading import load_pages
from tests.forms import as_bytes, pdf_with_text

PICTURE = Image.new("RGB", (48, 32), "tan")
TERM = "http://cv.iptc.org/newscodes/digitalsourcetype/"
A1111 = "a licence\nSteps: 20, Sampler: Euler a, CFG scale: 7"


def gb(label="1"):
    return json.dumps({"Label": label, "ContentProducer": "001191449999", "ProduceID": "7"})


def xmp(content):
    return f"<x:xmpmeta><rdf:Description>{content}</rdf:Description></x:xmpmeta>".encode()


def chunk(name, content):
    return len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)


def png(compressed=False, **texts):
    info = PngImagePlugin.PngInfo()
    for key, text in texts.items():
        info.add_text(key, text, compressed)
    return as_bytes(PICTURE, pnginfo=info)


def after_the_pixels(name, content):
    return png()[:-12] + chunk(name, content) + png()[-12:]


def with_exif(comment=b"", format="JPEG", **tags):
    (exif := Image.Exif()).update({ExifTags.Base[name]: value for name, value in tags.items()})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    return as_bytes(PICTURE, format, exif=exif)


def c2pa(term):
    return b"\0\0\0\x60jumb\0c2pa.actions.v2\0cbor\xa1qdigitalSourceTypexF" + (TERM + term).encode()


def in_jpeg(marker, content):
    plain = as_bytes(PICTURE, "JPEG")
    return plain[:2] + marker + (len(content) + 2).to_bytes(2) + content + plain[2:]


def pdf(extra, trailer=b""):
    ending = b"9 0 obj\n%s\nendobj\ntrailer<<%s" % (extra, trailer)
    return pdf_with_text(PICTURE, {}).replace(b"trailer<<", ending)


def pdf_stream(dictionary, content):
    return pdf(b"<<%s/Length %d>>\nstream\n%s\nendstream" % (dictionary, len(content), content))


def scan_in_pdf(jpeg):
    plain = as_bytes(PICTURE, "JPEG", quality=92)
    old, new = (b"%d>>stream\n%s" % (len(each), each) for each in (plain, jpeg))
    return pdf_with_text(PICTURE, {}).replace(old, new)


GB_XMP = xmp(f"<TC260:AIGC>{html.escape(gb())}</TC260:AIGC>")
FILES = {
    "GB 45438": [
        as_bytes(PICTURE, "JPEG", xmp=GB_XMP),
        as_bytes(PICTURE, "WEBP", xmp=GB_XMP),
        as_bytes(PICTURE, "TIFF", tiffinfo={700: GB_XMP}),
        as_bytes(PICTURE, "GIF", comment=json.dumps({"AIGC": gb()})),
        png(AIGC=gb(1)),
        png(True, AIGC=gb("2")),
        after_the_pixels(b"zTXt", b"AIGC\0\0" + zlib.compress(gb().encode())),
        with_exif(b"UNICODE\0" + json.dumps({"AIGC": gb()}).encode("utf-16-be")),
        pdf(b"<</AIGC<FEFF%s>>>" % gb().encode("utf-16-be").hex().encode(), b"/Info 9 0 R"),
        pdf_stream(b"/Type/Metadata/Filter/FlateDecode", zlib.compress(GB_XMP)),
        scan_in_pdf(as_bytes(PICTURE, "JPEG", xmp=GB_XMP)),
    ],
    "C2PA": [
        in_jpeg(b"\xff\xeb", c2pa("trainedAlgorithmicMedia")),
        after_the_pixels(b"caBX", c2pa("compositeWithTrainedAlgorithmicMedia")),
        pdf_stream(b"/Type/EmbeddedFile", c2pa("trainedAlgorithmicMedia")),
    ],
    "IPTC": [as_bytes(PICTURE, "JPEG", xmp=xmp(f"<e:Type>{TERM}trainedAlgorithmicMedia</e:Type>"))],
    "Stable Diffusion": [
        png(parameters=A1111),
        with_exif(b"UNICODE\0" + A1111.encode("utf-16-le"), "WEBP"),
    ],
    "ComfyUI": [png(True, prompt='{"3": {"inputs": {}, "class_type": "KSampler"}}')],
    "NovelAI": [png(Software="NovelAI", Source="Stable Diffusion XL")],
    "InvokeAI": [png(invokeai_metadata="{}")],
    "Midjourney": [png(Description="a card --v 6 Job ID: 0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f")],
    "Ideogram": [with_exif(Make="Ideogram AI")],
    None: [
        in_jpeg(b"\xff\xeb", c2pa("digitalCapture")),
        after_the_pixels(b"caBX", c2pa("algorithmicallyEnhanced")),
        *(png(AIGC=gb(label)) for label in ("0", "3", "", "10")),
        as_bytes(PICTURE, "JPEG", xmp=xmp("<xmp:Label>1</xmp:Label>")),
        png(parameters="dpi=300", prompt="scan", Title="Midjourney Trading Ltd"),
        with_exif(b'ASCII\0\0\0{"Label":"1"}', Make="HUAWEI", Software="AI Camera"),
        pdf_with_text(PICTURE, {(0, 0, 9, 9): "trainedAlgorithmicMedia"}),
    ],
}
CASES = [(label, data) for label, files in FILES.items() for data in files]


def label_of(data):
    return next(load_pages(data)).origin.ai_label


@pytest.mark.parametrize(
    ("label", "data"), CASES, ids=lambda each: "" if type(each) is bytes else None
)
def test_the_label_is_named(label, data):
    assert label_of(data) == label


DAMAGE = st.lists(st.tuples(st.integers(0, 10_000), st.binary(max_size=4)), min_size=1, max_size=6)


def damaged(data, damage, keep=0):
    data = bytearray(data)
    for place, noise in damage:
        start = keep + place % (len(data) - keep)
        data[start : start + len(noise)] = noise
    return bytes(data)


@given(DAMAGE, st.sampled_from(["JPEG", "PNG", "WEBP"]))
def test_damaged_metadata_does_not_spoil_a_picture(damage, format):
    whole = with_exif(b"ASCII\0\0\0" + gb().encode(), Orientation=6, Make="Camera")
    exif = whole[(start := whole.index(b"Exif\0\0")) : start + int.from_bytes(whole[22:24]) - 2]
    data = as_bytes(PICTURE, format, exif=damaged(exif, damage, 6), xmp=damaged(GB_XMP, damage))
    assert label_of(data) in FILES


@given(DAMAGE, st.sampled_from(CASES))
def test_a_damaged_file_gives_a_fixed_name_or_a_clear_error(damage, case):
    with contextlib.suppress(InputError):
        assert {page.origin.ai_label for page in load_pages(damaged(case[1], damage))} <= {*FILES}


def test_real_generators(real_data):
    found = {path.stem: label_of(path.read_bytes()) for path in real_data.glob("ai-labels/*")}
    assert found == {"doubao": "GB 45438", "flux": "C2PA", "gpt-4o-receipt": "C2PA"}
