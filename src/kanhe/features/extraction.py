"""All the work on one file. It runs in a worker process, where a decoder may safely crash."""

import msgspec
import numpy as np

from kanhe._base.errors import InputError
from kanhe.documents.document import Document
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.page import Origin
from kanhe.documents.reader import read_page
from kanhe.features.arrays import pack
from kanhe.features.text import text_features
from kanhe.features.visual import Visual, visual_features


class Examined(msgspec.Struct, frozen=True):
    """One document of a file."""

    page: int
    size: tuple[int, int]
    """Width and height of the upright page, in the pixels of its boxes."""
    scale: float
    """Pixels of the file to one of those."""
    origin: Origin
    document: Document
    visual: Visual
    text: np.ndarray


def examine(data: bytes) -> bytes:
    """The packed list of the documents in a file."""
    examined = []
    for loaded in load_pages(data):
        page, sheet, documents = read_page(loaded)
        height, width = page.pixels.shape[:2]
        examined += [
            Examined(
                page.number,
                (width, height),
                page.scale,
                page.origin,
                document,
                visual_features(sheet, document),
                text_features(sheet, document),
            )
            for document in documents
        ]
    if not examined:
        raise InputError("has no pages")
    return pack(examined)
