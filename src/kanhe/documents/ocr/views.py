"""Variants of a strip to read again. A misreading rarely repeats in all; a right one does."""

from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels, Strip, cut, resized

_PALE = 0.66  # As a share of the paper's brightness.


def views(pixels: Pixels, strip: Strip) -> Iterator[tuple[Pixels, float]]:
    """Crops of `strip` from the full-resolution page, each with the stretch to read it at."""
    plain = cut(pixels, strip)
    yield plain, 1.05
    yield (trimmed := _sharpened(cut(pixels, strip.grown(0, -0.07)))), 0.8
    yield _contrasted(plain.max(2)), 1.05  # The brightest channel hides seals and coloured marks.
    yield cut(pixels, strip.grown(0.05, 0.2)), 1.4
    yield trimmed, 1.05
    yield plain, 1.4


def without_rules(pixels: Pixels, strip: Strip) -> Iterator[tuple[Pixels, float]]:
    """Like `views`, with the upright lines that run through the strip painted out."""
    tall = cut(pixels, strip.grown(0, 0.6)).max(2)
    # Only a line is dark above the text, beside it and below it.
    lines = cv2.dilate(tall, np.ones((max(3, round(0.75 * len(tall))), 1), np.uint8))
    paper = np.percentile(tall, 85)
    crossed = lines < 0.85 * paper
    clean = np.where(crossed, np.uint8(paper), tall)[
        (margin := round(0.6 * strip.height)) : -margin
    ]
    for stretch in (1.05, 1.4) if clean.size else ():
        yield _contrasted(clean), stretch
    yield cut(pixels, strip), 1.05


def colourless(pixels: Pixels) -> Pixels:
    """The brightest channel of a page, in which seals and coloured marks fade."""
    return cast(Pixels, cv2.cvtColor(_brightest(pixels), cv2.COLOR_GRAY2RGB))


def dark_print(pixels: Pixels) -> Pixels:
    """A page without its pale marks, such as a grey watermark that detection joins to the text."""
    light = _brightest(pixels)
    height, width = light.shape
    small = cv2.resize(light, (64, 64), interpolation=cv2.INTER_AREA)
    paper = cv2.resize(cv2.dilate(small, np.ones((3, 3), np.uint8)), (width, height))
    share = cv2.divide(light, paper, scale=255)
    levels = np.interp(np.arange(256), (0.25 * 255, _PALE * 255), (0, 255)).astype(np.uint8)
    return cast(Pixels, cv2.cvtColor(cv2.LUT(share, levels), cv2.COLOR_GRAY2RGB))


def darkness(pixels: Pixels, strip: Strip) -> float:
    """How black the ink in `strip` is, from 0 to 1. Coloured ink counts as pale."""
    ink, paper = np.percentile(cut(pixels, strip).max(2), (1, 85))
    return float(1 - ink / max(paper, 1))


def _brightest(pixels: Pixels) -> Pixels:
    red, green, blue = cv2.split(pixels)
    return cast(Pixels, cv2.max(red, cv2.max(green, blue)))


def _contrasted(light: Pixels) -> Pixels:
    """Stretch the brightness so that the ink is black and the paper is white."""
    ink, paper = np.percentile(light, (1, 85))
    levelled = np.clip((light - ink) * (255 / max(paper - ink, 1)), 0, 255).astype(np.uint8)
    return np.repeat(levelled[:, :, None], 3, 2)


def _sharpened(crop: Pixels) -> Pixels:
    """Scale to the recogniser's height, and sharpen with an unsharp mask."""
    large = resized(crop, max(1, round(crop.shape[1] * 48 / crop.shape[0])), 48)
    return cast(Pixels, cv2.addWeighted(large, 1.8, cv2.GaussianBlur(large, (0, 0), 2), -0.8, 0))
