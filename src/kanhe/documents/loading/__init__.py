"""From the bytes of an upload to pages of pixels. The content decides the format, not the name."""

import re
from collections.abc import Iterator

from kanhe._base.errors import InputError
from kanhe.documents.loading import refusals
from kanhe.documents.loading.images import image_pages
from kanhe.documents.loading.page import Page

__all__ = ["Page", "load_pages"]

_PDF = re.compile(rb"(\xef\xbb\xbf)?[\t-~]{0,1024}?%PDF-")  # Readers allow text before the header.


def load_pages(data: bytes) -> Iterator[Page]:
    """Raises `InputError` with a message that continues "The file ..."."""
    if data.startswith(b"PK") and b"OFD.xml" in data:
        raise InputError(refusals.OFD)
    if _PDF.match(data):
        from kanhe.documents.loading.pdf import pdf_pages  # Slow, and only PDFs need it.

        return pdf_pages(data)
    return image_pages(data)
