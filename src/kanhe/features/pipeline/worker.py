"""All the work on one file's pixels. It runs in a worker process, where a decoder may crash."""

from collections.abc import Callable
from typing import Literal

import msgspec

from kanhe._base.errors import InputError
from kanhe.documents.geometry import Pixels
from kanhe.documents.loading import load_pages, refusals
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reader import read_page
from kanhe.documents.transcript import Transcript, transcripts
from kanhe.features.arrays import pack, unpack
from kanhe.features.practice.originals import original_of
from kanhe.features.visual.inputs import visual_inputs_of

Product = Literal["visual_inputs", "original"]
_MAKERS: dict[Product, Callable[[Pixels, Transcript], object]] = {
    "visual_inputs": visual_inputs_of,
    "original": original_of,
}


class ExtractionRequest(msgspec.Struct, frozen=True):
    data: bytes
    reading: list[Transcript] | None
    """The cached transcripts, if the file has been read before."""
    product: Product | None
    options: ReadingOptions


class ExtractionReply(msgspec.Struct, frozen=True):
    reading: list[Transcript]
    products: list[bytes]
    """One for each document."""


def extract_file(packed: bytes) -> bytes:
    request, reply = unpack(packed, ExtractionRequest), ExtractionReply([], [])
    for page in load_pages(request.data):
        if request.reading is None:
            page, found = (read := read_page(page, request.options)).page, list(transcripts(read))
        else:
            found = [each for each in request.reading if each.page == page.number]
            page = page.turned(found[0].turns) if found[0].turns else page
        reply.reading.extend(found)
        if request.product:
            make = _MAKERS[request.product]
            reply.products.extend(pack(make(page.pixels, each)) for each in found)
    if not reply.reading:
        raise InputError(refusals.NO_PAGES)
    return pack(reply)
