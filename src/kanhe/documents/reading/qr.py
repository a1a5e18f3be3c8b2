"""What a document's QR codes say. The address that one holds is never opened."""

import base64
import contextlib
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

import cv2
import zxingcpp

from kanhe.documents.document import INDEFINITE, Field, Fields
from kanhe.documents.geometry import Box, Pixels, enclosing, grey, resized
from kanhe.documents.values import dates, identifiers
from kanhe.documents.values.names import HAN, tidy_name

PREFIX = "qr_"
"""`qr_name` is what a QR code gives for the field `name`."""

_LARGEST, _SMALL = 2100, 1200
_FORMATS = zxingcpp.barcode_formats_from_str("QRCode|DataMatrix|PDF417")
_CREDIT_CODE = re.compile(r"(?<![0-9A-Za-z])9[123][0-9A-Z]{16}(?![0-9A-Za-z])")
_FOOD_NUMBER = re.compile(r"(?<![0-9A-Za-z])(?:JY|SC)[0-9]{14}(?![0-9A-Za-z])")
_KEYS = {
    "credit_code": "(?:统一)?社会信用代码|信用代码|uniscid|uscc|tyshxydm",
    "registration_number": "注册号|zch|regno",
    "name": "(?:企业|公司|单位|主体|字号|经营者|生产者)?名称|qymc|entname",
    "representative": (
        r"(?:法定代表人|法人代表|负责人|经营者|投资人|执行事务合伙人)(?:姓名|\(负责人\))?"
        r"|fddbr|lerep"
    ),
    "established": "成立日期|注册日期|estdate",
    "valid_until": "(?:执照|许可证)?有效日?期[限至止]?|(?:营业|经营)期限[至止]?|optto?",
}
_ANY_KEY = "|".join([*_KEYS.values(), "住所|经营场所|登记机关|类型|注册资本|经营范围"])
_VALUE_END = rf"[\"';,&|。\t\r\n]|\s*(?:{_ANY_KEY}) *:|\s+[{HAN}]+:|$"
_ENCODED = re.compile(r"(?:^|(?<=[=?]))[A-Za-z0-9+/_-]{20,}={0,2}(?=&|$)")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_TIME = re.compile(r"[ T][0-9]{2}:[0-9]{2}:[0-9]{2}")
_NO_END = 2099  # Databases write such a year for a term that has no end.


def scanned_fields(pixels: Pixels, printed: Fields) -> Fields:
    """The values in all the codes. Of two that disagree, it keeps one that is not as printed."""
    fields: Fields = {}
    for content, box in _symbols(pixels):
        for name, value in values_in(content):
            kept = fields.get(PREFIX + name)
            if kept is None or (name in printed and kept.value == printed[name].value):
                fields[PREFIX + name] = Field(value, box, (1.0,) * len(value))
    return fields


def values_in(content: bytes) -> list[tuple[str, str]]:
    """The names of the fields that one code holds, with their values."""
    return [each for text in _texts(content) for each in _values(text)]


def _symbols(pixels: Pixels) -> Iterator[tuple[bytes, Box]]:
    """A small picture is also tried enlarged, as its modules may be only a pixel or two wide."""
    side = max(pixels.shape)
    for scale in (1 / -(-side // _LARGEST), 2.0)[: 1 + (side < _SMALL)]:
        size = [max(1, round(each * scale)) for each in pixels.shape[1::-1]]
        picture = (
            cv2.resize(grey(pixels), size, interpolation=cv2.INTER_CUBIC)
            if scale >= 1
            else grey(resized(pixels, *size))
        )
        symbols = zxingcpp.read_barcodes(picture, formats=_FORMATS)
        for symbol in symbols:
            at = symbol.position
            corners = (at.top_left, at.top_right, at.bottom_left, at.bottom_right)
            points = [(round(each.x / scale), round(each.y / scale)) for each in corners]
            yield symbol.bytes, enclosing((*point, *point) for point in points)
        if symbols:
            return


def _texts(content: bytes) -> Iterator[str]:
    """The content as text, and any parts of it that are in Base64."""
    text = _decoded(unquote_to_bytes(content))
    yield text
    for part in _ENCODED.findall(text):
        with contextlib.suppress(ValueError):
            yield _decoded(base64.urlsafe_b64decode(part + "=="))


def _decoded(content: bytes) -> str:
    """Provinces write UTF-8 or GBK, and seldom say which."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = content.decode("gb18030", "replace")
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return unicodedata.normalize("NFKC", text)


def _values(text: str) -> Iterator[tuple[str, str]]:
    for code in filter(identifiers.is_credit_code, _CREDIT_CODE.findall(text)):
        yield "credit_code", code
    for number in _FOOD_NUMBER.findall(text):
        yield "licence_number", number
    for name, key in _KEYS.items():
        pattern = rf"(?<![{HAN}a-z])(?:{key})[\"' ]*[:=][\"' ]*(.*?)(?={_VALUE_END})"
        for written in re.findall(pattern, text, re.IGNORECASE):
            if value := _parsed(name, "".join(_TIME.sub("", written).split())):
                yield name, value


def _parsed(name: str, text: str) -> str | None:
    if name in ("credit_code", "registration_number"):
        shape = "[0-9A-Z]{18}" if name == "credit_code" else "[0-9]{15}"
        return text if re.fullmatch(shape, text) else None
    if name in ("name", "representative"):
        whole = re.fullmatch(rf"[{HAN}][{HAN}A-Za-z0-9()·•.-]+", text)
        return tidy_name(text) if whole else None
    if name == "valid_until" and dates.ENDLESS.search(text):
        return INDEFINITE
    text = re.sub(r"(?<!\d)(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    found = list(dates.DATE.finditer(text))
    if not found or not (date := dates.date_of(found[-1])) or date.year >= _NO_END:
        return None
    only_the_start = name == "valid_until" and re.search("[至到~-]", text[found[-1].end() :])
    return None if only_the_start else date.isoformat()
