"""A page as a picture for the console. It runs in a worker process, where a decoder may crash."""

import io

import msgspec
from PIL import Image, ImageDraw

from kanhe.documents.geometry import Box
from kanhe.documents.loading import load_pages

_LONGEST_SIDE = 2600


class PreviewRequest(msgspec.Struct, frozen=True):
    data: bytes
    page: int
    turns: int
    hidden: list[Box]


def render(packed: bytes) -> bytes:
    preview = msgspec.msgpack.decode(packed, type=PreviewRequest)
    page = next(each for each in load_pages(preview.data) if each.number == preview.page)
    picture = Image.fromarray((page.turned(preview.turns) if preview.turns else page).pixels)
    for box in preview.hidden:
        left, top, right, bottom = (edge / page.scale for edge in box)
        margin = 0.1 * min(bottom - top, right - left)
        area = (left - margin, top - margin, right + margin, bottom + margin)
        ImageDraw.Draw(picture).rectangle(area, (70, 76, 88))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    # High quality, or the reviewer could mistake our compression artefacts for edits.
    picture.save(file := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return file.getvalue()
