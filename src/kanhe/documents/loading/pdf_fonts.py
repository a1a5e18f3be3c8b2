"""A font for PDFs that do not embed their Chinese, Japanese or Korean one.

It is used even where the machine has such fonts, so that a file reads the same everywhere.
"""

import ctypes
import functools
import re
import struct
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kanhe.documents.loading.typeface import FONT_FILE, SIMPLIFIED_CHINESE

_CHARSETS = (
    *(raw.FXFONT_GB2312_CHARSET, raw.FXFONT_CHINESEBIG5_CHARSET),
    *(raw.FXFONT_SHIFTJIS_CHARSET, raw.FXFONT_HANGEUL_CHARSET),
)
# Some PDFs state no character set. A name that is not ASCII is one such as 宋体.
_CHINESE_NAME = re.compile(
    rb"[\x80-\xff]|sim(sun|hei|kai|fang)|song|kaiti|heiti|yahei|dengxian|pingfang", re.IGNORECASE
)
_OURS = 1  # PDFium's own font handles are addresses, so none is this small.
_COLLECTION, _ONE_FONT = int.from_bytes(b"ttcf"), 0


@functools.cache
def supply_chinese_font() -> None:
    """Call it before the first PDF is opened."""
    _Fonts().setup()


class _Fonts(pdfium.PdfSysfontBase):  # type: ignore[misc]
    """PDFium's callbacks. Requests for other fonts go to its own handler."""

    def MapFont(self, _: Any, *request: Any) -> Any:
        _weight, _italic, charset, _pitch, name, _exact = request
        if charset in _CHARSETS or _CHINESE_NAME.search(ctypes.string_at(name)):
            return _OURS
        return super().MapFont(_, *request)

    def GetFontData(self, _: Any, handle: int, table: int, buffer: Any, size: int) -> Any:
        if handle != _OURS:
            return super().GetFontData(_, handle, table, buffer, size)
        with FONT_FILE.open("rb") as file:
            length = file.seek(0, 2)
            if table == _ONE_FONT:
                # PDFium chooses the font in a collection by its distance from the file's end.
                file.seek(12 + 4 * SIMPLIFIED_CHINESE)
                return length - struct.unpack(">I", file.read(4))[0]
            if table == _COLLECTION and size >= length:
                file.seek(0)
                ctypes.memmove(buffer, file.read(), length)
        return length if table == _COLLECTION else 0

    def GetFaceName(self, _: Any, handle: int, *buffer: Any) -> Any:
        return 0 if handle == _OURS else super().GetFaceName(_, handle, *buffer)

    def GetFontCharset(self, _: Any, handle: int) -> Any:
        return raw.FXFONT_GB2312_CHARSET if handle == _OURS else super().GetFontCharset(_, handle)

    def DeleteFont(self, _: Any, handle: int) -> None:
        if handle != _OURS:
            super().DeleteFont(_, handle)
