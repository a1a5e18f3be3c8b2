"""All the work on one file's pixels. It runs in a worker process, where a decoder may crash."""

from collections.abc import Callable
from typing import Literal

import msgspec

from kanhe._base.errors import InputError
from kanhe.documents.geometry import Pixels
from kanhe.documents.loading import load_pages
from kanhe.documents.reader import read_page
from kanhe.documents.transcript import Transcript, transcripts
from kanhe.features.arrays import pack, unpack
from kanhe.features.practice.originals import original_of
from kanhe.features.visual.inputs import sight_of

Product = Literal["sight", "original"]
_MAKERS: dict[Product, Callable[[Pixels, Transcript], object]] = {
    "sight": sight_of,
    "original": original_of,
}


class Order(msgspec.Struct, frozen=True):
    data: bytes
    reading: list[Transcript] | None
    """If the file has been read before."""
    product: Product | None


class Delivery(msgspec.Struct, frozen=True):
    reading: list[Transcript]
    products: list[bytes]
    """One for each document."""


def examine(packed: bytes) -> bytes:
    order, delivery = unpack(packed, Order), Delivery([], [])
    for page in load_pages(order.data):
        if order.reading is None:
            page, found = (read := read_page(page)).page, list(transcripts(read))
        else:
            found = [each for each in order.reading if each.page == page.number]
            page = page.turned(found[0].turns) if found[0].turns else page
        delivery.reading.extend(found)
        if order.product:
            make = _MAKERS[order.product]
            delivery.products.extend(pack(make(page.pixels, each)) for each in found)
    if not delivery.reading:
        raise InputError("has no pages")
    return pack(delivery)
