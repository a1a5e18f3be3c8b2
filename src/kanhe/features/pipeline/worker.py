"""All the work on one file's pixels. It runs in a worker process, where a decoder may crash."""

from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec.structs import replace

from kanhe._base.errors import InputError
from kanhe._base.languages import in_language
from kanhe.documents import plugin
from kanhe.documents.checks.near_misses import NearMiss
from kanhe.documents.geometry import Pixels
from kanhe.documents.loading import Page, load_pages, refusals
from kanhe.documents.options import ReadingOptions
from kanhe.documents.reader import read_page
from kanhe.documents.reading.second_reading import read_again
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
    plugins: tuple[plugin.Source, ...] = ()
    near_misses: tuple[NearMiss, ...] = ()
    """The names to read again. Their documents are counted within `reading`."""


class ExtractionReply(msgspec.Struct, frozen=True):
    reading: list[Transcript]
    products: list[bytes]
    """One for each document."""
    plugin_failed: tuple[str, str] | None = None
    """In English and Chinese. It is not raised, as that would blame the file."""
    plugin_not_imported: str | None = None


def extract_file(packed: bytes) -> bytes:
    request = unpack(packed, ExtractionRequest)
    try:
        plugin.use(request.plugins)
        return pack(_extract(request))
    except plugin.PluginNotImported as error:
        return pack(ExtractionReply([], [], plugin_not_imported=str(error)))
    except plugin.PluginFailed as error:
        return pack(ExtractionReply([], [], (str(error), in_language(error, "zh"))))


def _extract(request: ExtractionRequest) -> ExtractionReply:
    reply = ExtractionReply([], [])
    for page in load_pages(request.data):
        if request.reading is None:
            found = [
                each for read in read_page(page, request.options) for each in transcripts(read)
            ]
        else:
            found = [
                _read_again(
                    page, each, [miss for miss in request.near_misses if miss.document == n]
                )
                for n, each in enumerate(request.reading)
                if each.page == page.number
            ]
        reply.reading.extend(found)
        if request.product:
            make = _MAKERS[request.product]
            reply.products.extend(pack(make(_upright(page, each), each)) for each in found)
    if not reply.reading:
        raise InputError(refusals.NO_PAGES)
    return reply


def _read_again(page: Page, transcript: Transcript, misses: list[NearMiss]) -> Transcript:
    fields = transcript.document.fields.copy()
    for _, name, expected in misses:
        fields[name] = read_again(_upright(page, transcript), fields[name], expected)
    return replace(transcript, document=replace(transcript.document, fields=fields))


def _upright(page: Page, transcript: Transcript) -> Pixels:
    return (page.turned(transcript.turns) if transcript.turns else page).pixels
