"""The ways to change print: type it again, copy characters over it, or paste from elsewhere."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip, cut
from kanhe.features.practice.print_style import PrintStyle, inked_rows, sharpness
from kanhe.features.practice.retouching import Brush, softened
from kanhe.features.visual.crop import CloseUp
from kanhe.features.visual.segments import Segment


def retype(brush: Brush, style: PrintStyle, cover: np.ndarray, chance: Generator) -> None:
    place = style.tight()
    brush.erase(place.grown(chance.uniform(0, 0.05), chance.uniform(0.12, 0.35)), style)
    top, bottom = inked_rows(cover)
    frame = _fitted(brush, place, cover.shape[1] / (bottom - top), chance)
    if chance.random() < brush.sloppiness and abs(frame.angle) * frame.width < 0.3 * frame.height:
        frame = frame._replace(angle=0)
    layer = np.clip(brush.laid(_with_margin(cover, top, bottom), frame.grown(0, 0.25)), 0, 1)
    matched = chance.random() > 0.8 * brush.sloppiness
    if matched:
        wanted = sharpness(style.cover) * math.exp(brush.slip(0.3) + chance.uniform(0, 0.3))
        layer = _as_soft_as(layer, wanted, place.height)
    if matched or chance.random() < 0.5:  # As dark as the print, however thin the strokes.
        peak = np.partition(layer, -(dark := 1 + style.cover.size // 100), None)[-dark]
        layer = layer / max(0.35, float(peak))
    ink = style.ink + brush.slip(0.1) * style.contrast
    if chance.random() < 0.4 * brush.sloppiness:
        ink = np.full(3, ink.mean() * chance.random())
    rough = brush.grain(style.grain * chance.uniform(0, 1.5) * matched)
    brush.blend(np.maximum(ink, 0).astype(np.float32) + rough, np.minimum(layer, 1.1))


def copy(brush: Brush, style: PrintStyle, source: PrintStyle, chance: Generator) -> None:
    place, origin = style.tight(), source.tight()
    down = origin.y - place.y + brush.slip(0.03) * place.height
    if abs(down) < 0.1 * place.height and chance.random() < 0.5:
        down = 0  # Dragged with the shift key held.
    layer = brush.shifted(round(origin.x - place.x + brush.slip(0.03) * place.height), round(down))
    if chance.random() < 0.12:
        layer = softened(layer, chance.uniform(0.3, 0.6))
    if chance.random() < 0.5:
        layer += style.paper - source.paper
    frame = place._replace(width=origin.width, height=max(place.height, origin.height))
    _paste(brush, style, frame, layer, chance)


def splice(brush: Brush, style: PrintStyle, piece: PrintStyle, chance: Generator) -> None:
    place, (top, bottom) = style.tight(), inked_rows(piece.cover)
    marks = piece.crop.astype(np.float32) - piece.paper
    way = chance.random()
    if way < 0.45:
        marks *= (style.paper - style.ink + 4) / (np.maximum(piece.paper - piece.ink, 0) + 4)
    elif way < 0.7:
        marks *= style.contrast / piece.contrast
    picture = np.clip(style.paper + brush.slip(4) + marks * math.exp(brush.slip(0.12)), 0, 255)
    frame = _fitted(brush, place, picture.shape[1] / (bottom - top), chance)
    layer = brush.laid(
        _with_margin(picture, top, bottom), frame.grown(0, 0.25), cv2.BORDER_REPLICATE
    )
    if chance.random() < 0.3:
        layer = softened(layer, place.height * chance.uniform(0.01, 0.035))
    _paste(brush, style, frame, layer, chance)


def swap_picture(page: CloseUp, segment: Segment, donor: CloseUp, chance: Generator) -> Strip:
    """Cover a seal or a portrait with another, or failing that with itself, moved."""
    place = segment.strip.grown(chance.uniform(0, 0.06), chance.uniform(0, 0.06))
    others = [(donor.pixels, each.strip) for each in donor.segments if each.role == segment.role]
    pixels, strip = others[0] if others else (page.pixels, segment.strip)
    picture: np.ndarray = cut(pixels, strip.grown(0.03, 0.03)).astype(np.float32)
    brush, paper = Brush(page.pixels, place, chance), np.percentile(picture[::4, ::4], 80, (0, 1))
    ours = np.percentile(cut(page.pixels, place)[::4, ::4], 80, (0, 1)) + brush.slip(8)
    picture = np.asarray(picture * (ours + 1) / (paper + 1), np.float32)
    if chance.random() < 0.5:  # From a clean original, with no grain of its own.
        picture = cv2.bilateralFilter(picture, 5, 25, 3)
        picture += (picture - softened(picture, 1.2)) * chance.uniform(0, 1.5)
    brush.blend(brush.laid(picture, place, cv2.BORDER_REPLICATE), brush.selection(place))
    brush.finish()
    return place


def _paste(
    brush: Brush, style: PrintStyle, frame: Strip, layer: np.ndarray, chance: Generator
) -> None:
    place, ink_only = style.tight(), chance.random() < 0.25
    if ink_only or frame.width < 0.85 * place.width:
        brush.erase(place.grown(0, chance.uniform(0.12, 0.3)), style)
    if ink_only:
        layer = brush.canvas * np.minimum(layer / (style.paper + 1), 1)
    brush.blend(
        layer, brush.selection(frame.grown(chance.uniform(0, 0.04), chance.uniform(0.1, 0.3)))
    )


def _fitted(brush: Brush, place: Strip, aspect: float, chance: Generator) -> Strip:
    """Where new print goes. It may be squeezed, but a forger will not stretch it far."""
    height = place.height * math.exp(brush.slip(0.07))
    width = min(
        place.width * chance.uniform(0.97, 1.0), aspect * height * chance.uniform(1.05, 1.3)
    )
    along = (width - place.width) / 2 * (place.width > 3 * place.height)
    return Strip(*place.at(along, brush.slip(0.05) * height), width, height, place.angle)


def _with_margin(picture: np.ndarray, top: int, bottom: int) -> np.ndarray:
    """The rows of the ink, and a quarter as many again on each side."""
    margin = round((bottom - top) / 4)
    return picture.take(np.arange(top - margin, bottom + margin), 0, mode="clip")


def _as_soft_as(layer: np.ndarray, wanted: float, height: float) -> np.ndarray:
    for _ in range(6):
        if sharpness(layer) < wanted:
            break
        layer = softened(layer, 0.3 + height / 150)
    return layer
