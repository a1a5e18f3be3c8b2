"""A file's pages as marked pictures. It runs in a worker process, where a decoder may crash."""

import functools
import io
import math

import msgspec
from PIL import Image, ImageDraw

from kanhe.documents.geometry import Box
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.page import is_long
from kanhe.documents.loading.painting import painted
from kanhe.documents.loading.typeface import font

_MARK = "审核副本 不作证明  REVIEW COPY"
_LONGEST_SIDE = 16_000  # WebP allows 16,383.


class View(msgspec.Struct, frozen=True):
    page: int
    turns: int
    hidden: list[tuple[int, Box]]
    """Each box, with the turns of the page that it was measured on."""


class DrawingRequest(msgspec.Struct, frozen=True):
    data: bytes
    views: list[View]
    area: int
    """How many pixels a picture may have."""


class Drawing(msgspec.Struct, frozen=True):
    page: int
    turns: int
    size: tuple[int, int]
    """Of the upright page, in the pixels of the assessment's boxes."""
    webp: bytes


def draw(packed: bytes) -> bytes:
    request, drawings = msgspec.msgpack.decode(packed, type=DrawingRequest), []
    for page in load_pages(request.data):
        for view in (each for each in request.views if each.page == page.number):
            picture = painted(page, view.turns, view.hidden)
            width, height = (round(side * page.scale) for side in picture.size)
            area = request.area * (4 if is_long(width, height) else 1)
            side = min(round(max(width, height) * math.sqrt(area / width / height)), _LONGEST_SIDE)
            picture.thumbnail((side, side))
            _mark(picture)
            picture.save(file := io.BytesIO(), "WEBP", quality=60, method=2)
            drawings.append(Drawing(view.page, view.turns, (width, height), file.getvalue()))
    return msgspec.msgpack.encode(drawings)


def _mark(picture: Image.Image) -> None:
    """In the pixels and all over, so that no part that is saved could pass for a document."""
    stamp = _stamp(max(14, min(picture.size) // 28))
    for top in range(-stamp.height // 2, picture.height, stamp.height * 2 // 3):
        for left in range(0, picture.width, stamp.width):
            picture.paste((225, 70, 40), (left, top), stamp)


@functools.cache
def _stamp(size: int) -> Image.Image:
    face = font(size, 700)
    mask = Image.new("L", (round(face.getlength(_MARK)), size * 3 // 2))
    ImageDraw.Draw(mask).text((0, 0), _MARK, 70, face)
    return mask.rotate(25, Image.Resampling.BICUBIC, expand=True)
