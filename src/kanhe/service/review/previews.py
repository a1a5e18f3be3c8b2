"""A page as a picture for the console. It runs in a worker process, where a decoder may crash."""

import io

import msgspec

from kanhe.documents.geometry import Box
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.painting import painted

_LONGEST_SIDE = 2600


class PreviewRequest(msgspec.Struct, frozen=True):
    data: bytes
    page: int
    turns: int
    hidden: list[tuple[int, Box]]
    """Each with the turns of its own document, as those on one page may lie different ways."""


def render(packed: bytes) -> bytes:
    preview = msgspec.msgpack.decode(packed, type=PreviewRequest)
    page = next(each for each in load_pages(preview.data) if each.number == preview.page)
    picture = painted(page, preview.turns, preview.hidden)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    # High quality, or the reviewer could mistake our compression artefacts for edits.
    picture.save(file := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return file.getvalue()
