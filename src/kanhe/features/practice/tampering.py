"""The ways to change print: type it again, paste over it, erase it, or resample it."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip, cut
from kanhe.features.practice import camera
from kanhe.features.practice.print_style import PrintStyle, inked_rows, sharpness
from kanhe.features.practice.retouching import Retoucher, softened
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.segments import Segment


def retype(
    retoucher: Retoucher, style: PrintStyle, lettering: Callable[[], np.ndarray], rng: Generator
) -> None:
    """Erase the print and type over it. `lettering` gives the ink cover in some typeface.

    A careful forger tries several, and matches their blur, ink and grain to the print.
    """
    place = style.tight()
    retoucher.erase(place.grown(rng.uniform(0, 0.05), rng.uniform(0.08, 0.35)), style)
    matched = rng.random() > 0.8 * retoucher.sloppiness
    trials = [
        _typed_layer(retoucher, style, lettering(), rng, matched=matched)
        for _ in range(rng.integers(1, 4) if matched else 1)
    ]
    if matched and rng.random() < 0.5:  # Slightly bolder or thinner.
        trials += [np.minimum(each, 1) ** power for each in trials for power in (0.75, 1.3)]
    wanted = _look(style.cover)
    layer = min(trials, key=lambda each: np.abs(_look(each) - wanted) @ (2, 1))
    ink = style.ink + retoucher.jitter(0.1) * style.contrast
    if rng.random() < 0.4 * retoucher.sloppiness:
        ink = np.full(3, ink.mean() * rng.random())
    rough = retoucher.grain(style.grain * rng.uniform(0, 1.5) * matched * rng.integers(2))
    retoucher.blend(np.maximum(ink, 0).astype(np.float32) + rough, np.minimum(layer, 1.1))


def type_plainly(
    retoucher: Retoucher, style: PrintStyle, cover: np.ndarray, rng: Generator
) -> None:
    """Erase the print and type `cover` in dark grey, with no attempt to match the print."""
    darkness, blur = rng.uniform(0, 0.3), rng.uniform(0, 0.6)
    retoucher.erase(style.tight().grown(0.05, 0.3), style)
    layer = softened(_typed_layer(retoucher, style, cover, rng, matched=False), blur)
    retoucher.blend(np.full(3, darkness * style.paper.mean(), np.float32), np.minimum(layer, 1))


def copy(retoucher: Retoucher, style: PrintStyle, source: PrintStyle, rng: Generator) -> None:
    """Cover the print with `source`, from the same page, moved by whole pixels."""
    place, origin = style.tight(), source.tight()
    down = origin.y - place.y + retoucher.jitter(0.03) * place.height
    if abs(down) < 0.1 * place.height and rng.random() < 0.5:
        down = 0  # Dragged with the shift key held.
    layer = retoucher.shifted(
        round(origin.x - place.x + retoucher.jitter(0.03) * place.height), round(down)
    )
    if rng.random() < 0.12:
        layer = softened(layer, rng.uniform(0.3, 0.6))
    if rng.random() < 0.5:
        layer += style.paper - source.paper
    frame = place._replace(width=origin.width, height=max(place.height, origin.height))
    _paste(retoucher, style, frame, layer, rng)


def splice(retoucher: Retoucher, style: PrintStyle, piece: PrintStyle, rng: Generator) -> None:
    """Cover the print with `piece`, from another document, resized and matched in paper colour."""
    place, (top, bottom) = style.tight(), inked_rows(piece.cover)
    marks = piece.crop.astype(np.float32) - piece.paper
    # Match the ink's colour, or only its contrast, or neither.
    way = rng.random()
    if way < 0.45:
        marks *= (style.paper - style.ink + 4) / (np.maximum(piece.paper - piece.ink, 0) + 4)
    elif way < 0.7:
        marks *= style.contrast / piece.contrast
    picture = np.clip(
        style.paper + retoucher.jitter(4) + marks * math.exp(retoucher.jitter(0.12)), 0, 255
    )
    frame = _fitted(retoucher, place, picture.shape[1] / (bottom - top), rng)
    layer = retoucher.warped(
        _with_margin(picture, top, bottom), frame.grown(0, 0.25), cv2.BORDER_REPLICATE
    )
    if rng.random() < 0.3:
        layer = softened(layer, place.height * rng.uniform(0.01, 0.035))
    _paste(retoucher, style, frame, layer, rng)


def erase(retoucher: Retoucher, style: PrintStyle, rng: Generator) -> None:
    retoucher.erase(style.tight().grown(rng.uniform(0, 0.1), rng.uniform(0.15, 0.4)), style)


def retexture(retoucher: Retoucher, style: PrintStyle, rng: Generator) -> None:
    """Keep the print and change its texture (arXiv:2407.21422), as a generative editor does."""
    layer: np.ndarray = retoucher.canvas
    for way in rng.choice(["resample", "sharpen", "denoise", "compress"], 2, replace=False):
        if way == "resample":
            small = camera.rescaled(layer, rng.uniform(0.45, 0.8), rng)
            layer = cv2.resize(small, layer.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        elif way == "sharpen":
            layer = camera.sharpened(layer, rng.uniform(0.5, 1.5), 0.6 + style.strip.height / 60)
        elif way == "denoise":
            layer = cv2.bilateralFilter(layer, 5, 0.25 * style.contrast, 2)
        else:
            levels = np.clip(layer, 0, 255).astype(np.uint8)
            layer = camera.compressed(levels, int(rng.integers(30, 65)), rng).astype(np.float32)
    retoucher.blend(layer, retoucher.selection(style.tight().grown(0.03, rng.uniform(0.1, 0.3))))


def swap_picture(page: Crop, segment: Segment, donor: Crop, rng: Generator) -> Strip:
    """Cover a seal or a portrait with the donor's, or else with a resized copy of itself."""
    place = segment.strip.grown(rng.uniform(0, 0.06), rng.uniform(0, 0.06))
    others = [(donor.pixels, each.strip) for each in donor.segments if each.role == segment.role]
    pixels, strip = others[0] if others else (page.pixels, segment.strip)
    picture: np.ndarray = cut(pixels, strip.grown(0.03, 0.03)).astype(np.float32)
    retoucher, paper = (
        Retoucher(page.pixels, place, rng),
        np.percentile(picture[::4, ::4], 80, (0, 1)),
    )
    ours = np.percentile(cut(page.pixels, place)[::4, ::4], 80, (0, 1)) + retoucher.jitter(8)
    picture = np.asarray(picture * (ours + 1) / (paper + 1), np.float32)
    if rng.random() < 0.5:  # From a clean original, with no grain of its own.
        picture = cv2.bilateralFilter(picture, 5, 25, 3)
        picture += (picture - softened(picture, 1.2)) * rng.uniform(0, 1.5)
    retoucher.blend(
        retoucher.warped(picture, place, cv2.BORDER_REPLICATE), retoucher.selection(place)
    )
    retoucher.finish()
    return place


def _typed_layer(
    retoucher: Retoucher, style: PrintStyle, cover: np.ndarray, rng: Generator, *, matched: bool
) -> np.ndarray:
    place, (top, bottom) = style.tight(), inked_rows(cover)
    frame = _fitted(retoucher, place, cover.shape[1] / (bottom - top), rng)
    if rng.random() < retoucher.sloppiness and abs(frame.angle) * frame.width < 0.3 * frame.height:
        frame = frame._replace(angle=0)
    layer = np.clip(retoucher.warped(_with_margin(cover, top, bottom), frame.grown(0, 0.25)), 0, 1)
    if matched and rng.random() < 0.4:
        wanted = sharpness(style.cover) * math.exp(retoucher.jitter(0.3) + rng.uniform(0, 0.3))
        layer = _as_soft_as(layer, wanted, place.height)
    elif matched:
        layer = softened(layer, rng.uniform(0.2, 0.45 + place.height / 60))
    if matched or rng.random() < 0.5:  # As dark as the print, however thin the strokes.
        dark = min(layer.size, 1 + style.cover.size // 100)
        peak = np.partition(layer, -dark, None)[-dark]
        layer = layer / max(0.35, float(peak))
    return np.asarray(layer)


def _look(cover: np.ndarray) -> np.ndarray:
    """The amount of ink and its sharpness, on a log scale."""
    return np.asarray(np.log([np.maximum(cover - 0.1, 0).sum() + 1, sharpness(cover)]))


def _paste(
    retoucher: Retoucher, style: PrintStyle, frame: Strip, layer: np.ndarray, rng: Generator
) -> None:
    """Paste `layer` over `frame`: usually with its paper, and sometimes its ink alone."""
    place, ink_only = style.tight(), rng.random() < 0.3
    if ink_only or frame.width < 0.85 * place.width:
        retoucher.erase(place.grown(0, rng.uniform(0.12, 0.3)), style)
    if ink_only:
        layer = retoucher.canvas * np.minimum(layer / (style.paper + 1), 1)
    retoucher.blend(
        layer, retoucher.selection(frame.grown(rng.uniform(0, 0.04), rng.uniform(0.1, 0.3)))
    )


def _fitted(retoucher: Retoucher, place: Strip, aspect: float, rng: Generator) -> Strip:
    """Where new print goes. It may be squeezed, but a forger will not stretch it far."""
    height = place.height * math.exp(retoucher.jitter(0.07))
    width = min(place.width * rng.uniform(0.97, 1.0), aspect * height * rng.uniform(1.05, 1.3))
    along = (width - place.width) / 2 * (place.width > 3 * place.height)
    return Strip(*place.at(along, retoucher.jitter(0.05) * height), width, height, place.angle)


def _with_margin(picture: np.ndarray, top: int, bottom: int) -> np.ndarray:
    """The rows of the ink, and a quarter as many again on each side."""
    margin = round((bottom - top) / 4)
    return picture.take(np.arange(top - margin, bottom + margin), 0, mode="clip")


def _as_soft_as(layer: np.ndarray, wanted: float, height: float) -> np.ndarray:
    """Blur `layer` in up to six steps, until its `sharpness` is below `wanted`."""
    for _ in range(6):
        if sharpness(layer) < wanted:
            break
        layer = softened(layer, 0.3 + height / 150)
    return layer
