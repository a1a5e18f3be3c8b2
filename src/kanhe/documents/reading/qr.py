"""The credit code in a licence's QR code. The address that it holds is never opened."""

import re
from urllib.parse import unquote

import zxingcpp

from kanhe.documents.document import Field
from kanhe.documents.geometry import Pixels, enclosing, grey, resized
from kanhe.documents.values.identifiers import is_credit_code

_SIDE = 2100
_CANDIDATE = re.compile(r"(?<![0-9A-Za-z])(9[123][0-9A-Z]{16})(?![0-9A-Za-z])")


def credit_code_in(pixels: Pixels) -> Field | None:
    step = -(-max(pixels.shape) // _SIDE)
    height, width = (max(1, side // step) for side in pixels.shape[:2])
    picture = grey(resized(pixels, width, height) if step > 1 else pixels)
    for symbol in zxingcpp.read_barcodes(
        picture, formats=zxingcpp.BarcodeFormat.QRCode, try_invert=False
    ):
        for found in _CANDIDATE.finditer(unquote(symbol.text)):
            if is_credit_code(found[1]):
                at = symbol.position
                corners = (at.top_left, at.top_right, at.bottom_left, at.bottom_right)
                box = enclosing((p.x * step, p.y * step, p.x * step, p.y * step) for p in corners)
                return Field(found[1], box, (1.0,))
    return None
