"""Metadata which says that AI made a picture. A label is strong evidence; its absence is none.

Only fixed names are returned, as metadata may hold anything. Signatures are not verified: nobody
gains by adding a false label to their own upload.
"""

import re
import zlib
from collections.abc import Iterable, Iterator

# The JSON may be escaped for XML, for another JSON string or for a PDF string.
_QUOTES = rb"""(?:[\s\\"']|&(?:amp;)?(?:quot|#34|#x22);){0,24}"""
# Label 1 is the generator's own word, and 2 is the word of a user who posted the picture.
# 3 is only the suspicion of another platform's detector, so it does not count.
_GB_45438 = re.compile(rb"Label%s[:=>]%s[12](?!\w)" % (_QUOTES, _QUOTES))
_GB_45438_NEARBY = re.compile(rb"AIGC|ContentProducer")
# IPTC's terms trainedAlgorithmicMedia and compositeWithTrainedAlgorithmicMedia. C2PA uses them
# too. A camera's C2PA manifest has other terms, such as digitalCapture.
_SOURCE_TYPE = b"rainedAlgorithmicMedia"
_SOFTWARE = rb"(?:^(?:Software|Make|Source|Creator|Producer)=|CreatorTool(?:=\"|>))[^\n<\"]{0,40}"
_GENERATORS = {
    name: re.compile(pattern, re.MULTILINE)
    for name, pattern in {
        "ComfyUI": rb'"class_type\\?": ?\\?"|"last_node_id\\?":|%sComfyUI' % _SOFTWARE,
        "InvokeAI": rb"^(?:invokeai_(?:metadata|graph|workflow)|sd-metadata)=",
        "NovelAI": _SOFTWARE + rb"NovelAI",
        "Midjourney": rb"^(?:Image)?Description=.{0,8000} Job ID: [0-9a-f]{8}-[-0-9a-f]{27}|"
        + (_SOFTWARE + rb"Midjourney"),
        "Fooocus": rb"^fooocus_scheme=|%sFooocus" % _SOFTWARE,
        "SwarmUI": rb'"sui_image_params"',
        "Ideogram": _SOFTWARE + rb"Ideogram",
        "Firefly": _SOFTWARE + rb"Adobe Firefly",
        "Stable Diffusion": rb"Steps: \d+, Sampler: |%s(?:Stable Diffusion|Draw Things)"
        % _SOFTWARE,
    }.items()
}
_PDF_STREAM = re.compile(rb">>\s{0,8}stream\r?\n")
_PDF_METADATA = re.compile(rb"/Type\s*/Metadata|c2pa", re.IGNORECASE)
_MOST_STREAMS, _MOST_BYTES = 64, 4 << 20


def ai_label(data: bytes, entries: Iterable[tuple[str, object]] = ()) -> str | None:
    """The standard or generator that the metadata names.

    XMP and C2PA are stored as they are in every picture format, so `data` is searched directly.
    `entries` are the named values that needed decoding, such as compressed chunks and EXIF.
    """
    text = b"\n".join(_plain(name) + b"=" + _plain(value) for name, value in entries)
    named = (name for name, pattern in _GENERATORS.items() if pattern.search(text))
    return _standard(data) or _standard(text) or next(named, None)


def pdf_metadata(data: bytes) -> Iterator[tuple[str, bytes]]:
    """A PDF's XMP and C2PA streams, which PDFium does not give out."""
    count = 0
    for stream in _PDF_STREAM.finditer(data):
        start = stream.end()
        dictionary = data[max(0, start - 400) : start].rpartition(b" obj")[2]
        if not (_PDF_METADATA.search(dictionary) or data[start + 4 : start + 8] == b"jumb"):
            continue
        content = data[start : start + _MOST_BYTES]
        try:
            yield "stream", zlib.decompressobj().decompress(content, _MOST_BYTES)
        except zlib.error:
            yield "stream", content.partition(b"endstream")[0]
        if (count := count + 1) == _MOST_STREAMS:
            return


def _standard(data: bytes) -> str | None:
    for label in _GB_45438.finditer(data):
        if _GB_45438_NEARBY.search(data, max(0, label.start() - 400), label.end() + 400):
            return "GB 45438"
    if _SOURCE_TYPE in data:
        return "C2PA" if b"c2pa.actions" in data else "IPTC"
    return None


def _plain(value: object) -> bytes:
    """Without zero bytes, the ASCII in UTF-16 text can be searched in either byte order."""
    data = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return data[:_MOST_BYTES].replace(b"\0", b"")
