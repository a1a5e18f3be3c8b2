"""Pictures, through Pillow."""

import functools
import importlib.util
import io
import re
import warnings
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from kanhe._base.errors import InputError
from kanhe.documents.geometry import Pixels
from kanhe.documents.limits import MAX_PAGES, MAX_PIXELS
from kanhe.documents.loading.page import WORKING_SIDE, Origin, Page, editor_named

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP")
_HEIC = re.compile(rb".{4}ftyp(he[iv][cxms]|m[is]f1)", re.DOTALL)
_OLDEST_LIBHEIF = (1, 23, 7)  # Earlier ones have known heap overflows.
_TOO_LARGE = f"has more than the limit of {MAX_PIXELS // 10**6} megapixels"
_XMP_TOOL = re.compile(rb"(?:CreatorTool|softwareAgent)(?:=\"|>)([^\"<]{1,200})")


def image_pages(data: bytes) -> Iterator[Page]:
    """Call it only in a worker process, as it changes Pillow's settings."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below the best phone cameras.
    if (heic := _HEIC.match(data)) and not _has_heic_decoder():
        raise InputError(
            "is a HEIC picture; send it as JPEG (on an iPhone: Settings, Camera, Formats, "
            "Most Compatible)"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("HEIF",) if heic else _FORMATS)
        # In the other formats, further frames are animation, thumbnails or depth maps.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if count > MAX_PAGES:
            raise InputError(f"has {count} pages; the limit is {MAX_PAGES}")
        for index in range(count):
            with warnings.catch_warnings(action="ignore"):
                if index:
                    image.seek(index)
                page = _page(image, index + 1)
            yield page
    except UnidentifiedImageError:
        raise InputError(
            "is not a picture or a PDF; send JPEG, PNG, WebP, GIF, TIFF, BMP or PDF"
        ) from None
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except (InputError, MemoryError):  # A lack of memory is not the file's fault.
        raise
    except Exception as error:  # Decoders raise many types on damaged input.
        raise InputError(f"is damaged or cut short ({str(error).strip():.100})") from None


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


def _page(image: Image.Image, number: int) -> Page:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    side = max(image.size)
    if side > WORKING_SIDE:
        share = WORKING_SIDE / 2 / side
        image.draft(None, (round(image.width * share) or 1, round(image.height * share) or 1))
    image.load()
    origin = _origin(image)
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    pixels = _rgb(image)
    return Page(number, pixels, origin, side / max(pixels.shape[:2]))


def _rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow would clip 16- and 32-bit grey at 255.
        deep = np.asarray(image)
        image = Image.fromarray((deep * np.float32(255 / max(deep.max(), 1e-6))).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in "1L" else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if (side := max(image.size)) > WORKING_SIDE:
        image = image.reduce(-(-side // WORKING_SIDE))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if mode == "RGB" else image.convert("RGB"))


def _origin(image: Image.Image) -> Origin:
    exif, xmp = image.getexif(), image.info.get("xmp") or b""
    tools = _XMP_TOOL.findall(xmp if isinstance(xmp, bytes) else str(xmp).encode())
    names = [tool.decode(errors="replace") for tool in tools]
    return Origin(
        "JPEG" if image.format == "MPO" else image.format or "",
        editor_named(exif.get(ExifTags.Base.Software), image.info.get("Software"), *names),
        ExifTags.Base.Make in exif,
        tuple(getattr(image, "quantization", {}).get(0, ())),
    )
