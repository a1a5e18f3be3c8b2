"""Pictures, through Pillow."""

import contextlib
import functools
import importlib.util
import io
import re
import warnings
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from kanhe._base.errors import InputError
from kanhe.documents.geometry import Pixels
from kanhe.documents.limits import MAX_PAGES, MAX_PIXELS
from kanhe.documents.loading import refusals
from kanhe.documents.loading.ai_labels import ai_label
from kanhe.documents.loading.page import Origin, Page, editor_named, is_long, working_side

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP")
_HEIC = re.compile(rb".{4}ftyp(he[iv][cxms]|m[is]f1)", re.DOTALL)
_OLDEST_LIBHEIF = (1, 23, 7)  # Earlier ones have known heap overflows.
# `ImageOps.exif_transpose` also rewrites the metadata, and fails if that is damaged.
_UPRIGHT: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_XMP_TOOL = re.compile(rb"(?:CreatorTool|softwareAgent)(?:=\"|>)([^\"<]{1,200})")


def image_pages(data: bytes) -> Iterator[Page]:
    """Call it only in a worker process, as it changes Pillow's settings."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below the best phone cameras.
    if (heic := _HEIC.match(data)) and not _has_heic_decoder():
        raise InputError(refusals.HEIC)
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("HEIF",) if heic else _FORMATS)
        # In the other formats, further frames are animation, thumbnails or depth maps.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if count > MAX_PAGES:
            raise InputError(refusals.TOO_MANY_PAGES.fill(count))
        for index in range(count):
            with warnings.catch_warnings(action="ignore"):
                if index:
                    image.seek(index)
                page = _page(image, index + 1, data)
            yield page
    except UnidentifiedImageError:
        raise InputError(refusals.UNKNOWN_FORMAT) from None
    except Image.DecompressionBombError:
        raise InputError(refusals.TOO_MANY_PIXELS) from None
    except (InputError, MemoryError):  # A lack of memory is not the file's fault.
        raise
    except Exception as error:  # Decoders raise many types on damaged input.
        raise InputError(refusals.DAMAGED_PICTURE.fill(str(error).strip()[:100])) from None


@functools.cache
def _has_heic_decoder() -> bool:
    """Kanhe does not install one, as pillow-heif's wheels hold code under the GPL."""
    if importlib.util.find_spec("pillow_heif") is None:
        return False
    import pillow_heif

    if tuple(map(int, re.findall(r"\d+", pillow_heif.libheif_version()))) < _OLDEST_LIBHEIF:
        return False
    pillow_heif.register_heif_opener(decode_threads=1)
    return True


def _page(image: Image.Image, number: int, data: bytes) -> Page:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(refusals.TOO_MANY_PIXELS)
    side = max(image.size)
    if side > (limit := working_side(*image.size)):
        share = limit / side / (1 if is_long(*image.size) else 2)
        image.draft(None, (round(image.width * share) or 1, round(image.height * share) or 1))
    image.load()
    origin = _origin(image, exif := _exif(image), data)
    if (turn := _UPRIGHT.get(exif.get("Orientation"))) is not None:
        image = image.transpose(turn)
    pixels = _rgb(image)
    return Page(number, pixels, origin, side / max(pixels.shape[:2]))


def _rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow would clip 16- and 32-bit grey at 255.
        deep = np.asarray(image)
        image = Image.fromarray((deep * np.float32(255 / max(deep.max(), 1e-6))).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in "1L" else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    side, limit = max(image.size), working_side(*image.size)
    if side > limit and is_long(*image.size):  # Its text is small, and halving would lose it.
        image.thumbnail((limit, limit))
    elif side > limit:
        image = image.reduce(-(-side // limit))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if mode == "RGB" else image.convert("RGB"))


def _exif(image: Image.Image) -> dict[str, object]:
    """The tags by name, as far as they can be read. Damaged metadata does not spoil a picture."""
    tags: dict[int, object] = {}
    with contextlib.suppress(Exception):
        tags.update(exif := image.getexif())
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
    return {ExifTags.TAGS.get(tag, str(tag)): value for tag, value in tags.items()}


def _origin(image: Image.Image, exif: dict[str, object], data: bytes) -> Origin:
    xmp = image.info.get("xmp") or b""
    tools = _XMP_TOOL.findall(xmp if isinstance(xmp, bytes) else str(xmp).encode())
    names = [tool.decode(errors="replace") for tool in tools]
    return Origin(
        "JPEG" if image.format == "MPO" else image.format or "",
        editor_named(exif.get("Software"), image.info.get("Software"), *names),
        "Make" in exif,
        tuple(getattr(image, "quantization", {}).get(0, ())),
        ai_label(
            data, [(str(name), value) for name, value in (*image.info.items(), *exif.items())]
        ),
    )
