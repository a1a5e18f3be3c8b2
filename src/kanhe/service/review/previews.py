"""A page as a picture for the console. It runs in a worker process, where a decoder may crash."""

import io

import msgspec
from PIL import Image, ImageDraw

from kanhe.documents.geometry import Box
from kanhe.documents.loading import load_pages

_LONGEST_SIDE = 2600


class Order(msgspec.Struct, frozen=True):
    data: bytes
    page: int
    turns: int
    hidden: list[Box]


def render(packed: bytes) -> bytes:
    order = msgspec.msgpack.decode(packed, type=Order)
    page = next(each for each in load_pages(order.data) if each.number == order.page)
    picture = Image.fromarray((page.turned(order.turns) if order.turns else page).pixels)
    for box in order.hidden:
        left, top, right, bottom = (edge / page.scale for edge in box)
        margin = 0.1 * min(bottom - top, right - left)
        area = (left - margin, top - margin, right + margin, bottom + margin)
        ImageDraw.Draw(picture).rectangle(area, (70, 76, 88))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    # Finely, or the reviewer would be judging this compression's traces.
    picture.save(file := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return file.getvalue()
