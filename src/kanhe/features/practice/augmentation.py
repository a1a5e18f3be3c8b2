"""Changes that genuine pictures also undergo: another camera, an upload, and text detection."""

from typing import cast

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Pixels, Strip
from kanhe.features.practice import camera, marks
from kanhe.features.practice.retouching import softened
from kanhe.features.visual.crop import Crop, scaling
from kanhe.features.visual.segments import usual_height


def recaptured(page: Crop, other: Crop, rng: Generator) -> Crop:
    """The same document as if from another camera, so that the model cannot memorise its pages."""
    page = _reframed(page, rng) if rng.random() < 0.6 else page._replace(pixels=page.pixels.copy())
    add_wear(page, other, rng)
    pixels: np.ndarray = page.pixels
    if rng.random() < 0.4:
        amount = rng.choice([-1, rng.uniform(0.3, 1.5)], p=[0.35, 0.65])
        pixels = camera.sharpened(pixels, amount, rng.uniform(0.5, 1.1))
    if rng.random() < 0.35:
        pixels = camera.shaded(pixels, rng)
    if rng.random() < 0.8:
        pixels = camera.colour_adjusted(pixels, rng)
    if rng.random() < 0.3:
        pixels = camera.noisy(pixels, rng.uniform(0.7, 5), rng)
    add_owner_marks(page._replace(pixels=pixels), rng)
    if rng.random() < 0.7:
        pixels = camera.compressed(pixels, int(rng.integers(60, 97)), rng)
    return page._replace(pixels=pixels)


def add_wear(page: Crop, other: Crop, rng: Generator) -> None:
    """Marks on the paper, or from the light that falls on it."""
    if rng.random() < 0.35:
        marks.add_pattern(page, other, rng)
    if rng.random() < 0.25:
        marks.add_fold(page, rng)
    if rng.random() < 0.25:
        marks.add_glare(page, rng)


def add_owner_marks(page: Crop, rng: Generator) -> None:
    if rng.random() < 0.25:
        marks.add_watermark(page, rng)
    if rng.random() < 0.1:
        marks.add_redaction(page, rng)


def uploaded(page: Crop, rng: Generator) -> tuple[Crop, np.ndarray]:
    """The page randomly resized and compressed, and the affine matrix of the resizing.

    Edited and unedited pages both pass through this, so that it does not reveal the label.
    """
    pixels: np.ndarray = page.pixels
    height, width = pixels.shape[:2]
    if rng.random() < 0.45:
        zoom = max(rng.uniform(0.55, 1.05), min(1, 14 / usual_height(page.segments)))
        pixels = camera.rescaled(pixels, zoom, rng)
    if rng.random() < 0.92:
        # Most real uploads are compressed about as finely as quality 95 (arXiv:2605.19688).
        quality = rng.integers(90, 99) if rng.random() < 0.5 else rng.integers(65, 91)
        pixels = camera.compressed(pixels, int(quality), rng)
    matrix = scaling(pixels.shape[1] / width, pixels.shape[0] / height)
    return page.mapped(pixels, matrix), matrix


def redetected(strip: Strip, rng: Generator) -> Strip:
    """`strip` with random jitter, because text detection never gives quite the same box twice."""
    along, across, longer, taller = rng.normal(0, (0.06, 0.035, 0.12, 0.06)).tolist()
    x, y = strip.at(along * strip.height, across * strip.height)
    width = max(4, strip.width + longer * strip.height)
    return Strip(x, y, width, strip.height * (1 + taller), strip.angle)


def _reframed(page: Crop, rng: Generator) -> Crop:
    height, width = page.pixels.shape[:2]
    print_height = usual_height(page.segments)
    zoom = np.clip(np.exp(rng.uniform(-0.5, 0.3)), 14 / print_height, 47 / print_height)
    across, down = zoom * np.exp(rng.normal(0, 0.05, 2))
    slant = rng.normal(0, 0.008)
    matrix = scaling(across, down) + np.array([[0, -slant, 0], [slant, 0, 0]])
    size = max(16, round(width * across)), max(16, round(height * down))
    source = softened(page.pixels, 0.5 / zoom if zoom < 0.75 else 0)
    moved = cv2.warpAffine(
        source, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return page.mapped(cast(Pixels, moved), matrix)
