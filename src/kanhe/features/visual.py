"""The visual modality: crops of fields, seal and portrait, and the look of the whole page."""

from collections.abc import Iterator

import cv2
import msgspec
import numpy as np

from kanhe.documents.document import Document
from kanhe.documents.geometry import Box, Pixels, Strip, clipped, cut, enclosing, grey, resized
from kanhe.documents.sheet import Sheet

TILE = (32, 96)
REGION_KINDS = ("field", "seal", "portrait")
REGION_FEATURES = len(REGION_KINDS) + 12
PAGE_FEATURES = 10

_KEY_FIELDS = ("credit_code", "id_number", "name", "representative", "established", "birth_date")
_MOST_REGIONS = 8
_HIGH_PASS = 9 * np.pad([[1.0]], 1) - 1


class Visual(msgspec.Struct, frozen=True):
    tiles: np.ndarray
    """Regions x height x width x RGB, at the page's own resolution."""
    regions: np.ndarray
    """How each region's ink and grain differ from those of the page's other text."""
    page: np.ndarray


def visual_features(sheet: Sheet, document: Document) -> Visual:
    pixels = sheet.pixels
    lines = [line.strip for line in sheet.lines if line.strip.width > 2 * line.height][:16]
    height, width = pixels.shape[:2]
    whole = Strip(width / 2, height / 2, min(width, 256), min(height, 256), 0)
    usual = np.median([_texture(cut(pixels, strip)) for strip in lines or [whole]], 0)
    area = _text_area(sheet)
    seal, seal_colour = _seal(pixels, area)
    regions = [*_regions(sheet, document, seal)][:_MOST_REGIONS] or [
        ("field", each) for each in lines[:4] or [whole]
    ]
    tiles = [cut(pixels, strip._replace(width=TILE[1], height=TILE[0])) for _, strip in regions]
    described = [
        [*(kind == each for each in REGION_KINDS), *(2 * (texture - usual)), *(usual / 3)]
        for kind, strip in regions
        for texture in [_texture(cut(pixels, strip))]
    ]
    paper = np.percentile(resized(pixels[area[1] : area[3], area[0] : area[2]], 48, 48), 70, (0, 1))
    page = [
        *(10 * _tint(paper)),
        paper.mean() / 128 - 1,
        *(2 * seal_colour),
        seal is not None,
        *(usual[:2] / 3),
    ]
    return Visual(np.stack(tiles), np.array(described, np.float32), np.array(page, np.float32))


def _regions(sheet: Sheet, document: Document, seal: Strip | None) -> Iterator[tuple[str, Strip]]:
    if seal and document.kind.endswith("licence"):
        yield "seal", seal
    if document.kind == "id_card_front" and (number := document.fields.get("id_number")):
        strip = _strip_of(number.box, sheet.angle)
        centre = strip.at(0.33 * strip.width, -0.5 * strip.width)  # As the card is laid out.
        yield "portrait", Strip(*centre, 0.3 * strip.width, 0.4 * strip.width, sheet.angle)
    for name in _KEY_FIELDS:
        if field := document.fields.get(name):
            yield "field", _strip_of(field.box, sheet.angle)


def _strip_of(box: Box, angle: float) -> Strip:
    left, top, right, bottom = box
    height = max(4.0, bottom - top - (right - left) * abs(np.tan(angle)))
    return Strip((left + right) / 2, (top + bottom) / 2, max(4, right - left), height, angle)


def _texture(crop: Pixels) -> np.ndarray:
    """Logarithms of grain, sharpness, contrast, ink, stroke area and paper, in that order."""
    light = grey(crop)
    ink, paper = _percentiles(light, 2, 80)
    residual = cv2.convertScaleAbs(cv2.filter2D(light, cv2.CV_16S, _HIGH_PASS))
    grain, edges = _percentiles(residual, 25, 98) / 9
    contrast = max(paper - ink, 1)
    measures = (
        grain + 0.05,
        edges / contrast + 0.01,
        contrast / (paper + 1),
        (ink + 20) / (paper + 20),
        np.mean(light < ink + contrast / 2) + 0.01,
        (paper + 1) / 128,
    )
    return np.log(measures)


def _percentiles(levels: np.ndarray, *percents: int) -> np.ndarray:
    below = np.bincount(levels.ravel(), minlength=256).cumsum()
    return np.asarray(
        np.interp(np.array(percents) * levels.size / 100, below, np.arange(256) + 0.5)
    )


def _text_area(sheet: Sheet) -> Box:
    height, width = sheet.pixels.shape[:2]
    boxes = [line.strip.grown(1, 1).box for line in sheet.lines] or [(0, 0, width, height)]
    return clipped(enclosing(boxes), width, height)


def _seal(pixels: Pixels, area: Box) -> tuple[Strip | None, np.ndarray]:
    """The largest strongly coloured patch in the lower half of the text, and its tint."""
    left, top, right, bottom = area
    top = (top + bottom) // 2
    small = resized(pixels[top:bottom, left:right], 192, 64)
    coloured = cv2.dilate((np.ptp(small, 2) > 50).view(np.uint8), np.ones((3, 3), np.uint8))
    count, labels, blobs, centres = cv2.connectedComponentsWithStats(coloured)
    if count < 2 or blobs[largest := 1 + blobs[1:, 4].argmax(), 4] < 40:
        return None, np.zeros(3)
    scale = np.array([(right - left) / 192, (bottom - top) / 64])
    x, y = centres[largest] * scale + (left, top)
    width, height = blobs[largest, 2:4] * scale
    return Strip(x, y, width, height, 0), _tint(small[labels == largest].mean(0))


def _tint(colour: np.ndarray) -> np.ndarray:
    return np.asarray((colour + 1) / (colour.mean() + 1) - 1)
