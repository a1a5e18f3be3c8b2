"""A form's way into a file: through a printer, a camera or a scanner, and a messaging app."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip
from kanhe.features.practice import augmentation, camera
from kanhe.features.practice.fonts import Typeface
from kanhe.features.practice.retouching import softened
from kanhe.features.visual.crop import Crop, scaling, transformed
from pretraining import printing
from pretraining.overlays import add_overlays
from pretraining.typesetting import Typesetter

_DEVICES = {"camera": 0.56, "scanner": 0.38, "none": 0.06}  # "none" is an electronic document.


class Picture(NamedTuple):
    page: Crop
    typed_values: bool
    """Whether the values were typed on to the picture of a blank form."""


def picture_of_form(
    typeface: Typeface, other: Crop | None, rng: Generator, *, blank: bool = False
) -> Picture:
    """`other` is any page, which may show through. With `blank`, the values may be typed later."""
    device = str(rng.choice(list(_DEVICES), p=list(_DEVICES.values())))
    # The size of the type in pixels: in the file, on the sensor, and on the paper.
    final = float(np.clip(np.exp(rng.normal(3.0, 0.3)), 11, 36))
    sensed = min(38, final * rng.uniform(1.2, 2)) if rng.random() < 0.5 else final
    printed = min(56, sensed * rng.uniform(1.5, 1.8))
    form = Typesetter(printed, typeface, rng).form()
    view = _View(form.labels.shape, sensed / printed, device, rng)
    blank &= device != "none"

    pixels = printing.paper(view.size, sensed, rng, fibres=device != "none")
    inks = printing.inks(rng)
    for layer, ink in zip((form.labels, form.values, form.stamp), inks, strict=True):
        if layer is not None and not (blank and layer is form.values):
            layer = layer if device == "none" else printing.printed(layer, printed, rng)
            pixels = printing.inked(pixels, view.seen(layer), ink)
    page = Crop(pixels, [each._replace(strip=view.moved(each.strip)) for each in form.segments])
    if device != "none":
        augmentation.add_wear(page, other or page, rng)
        pixels = _photographed(pixels, rng) if device == "camera" else _scanned(pixels, rng)
    if sensed != final:
        if rng.random() < 0.35:
            pixels = camera.compressed(pixels, int(rng.integers(70, 96)), rng)
        pixels = camera.rescaled(pixels, final / sensed, rng)
    elif rng.random() < 0.08:  # A small picture that someone enlarged.
        pixels = camera.compressed(camera.rescaled(pixels, rng.uniform(0.6, 0.85), rng), 80, rng)
        pixels = cv2.resize(pixels, view.size, interpolation=cv2.INTER_CUBIC)
    page = page.mapped(pixels, scaling(*np.divide(pixels.shape[1::-1], view.size)))
    augmentation.add_owner_marks(page, rng)
    page = page._replace(segments=page.segments + add_overlays(page, rng))
    if rng.random() < 0.92:
        pixels = camera.compressed(pixels, round(96 - 45 * rng.beta(1.3, 2)), rng)
    if blank:
        cover = cv2.resize(
            view.seen(form.values, sharp=True), pixels.shape[1::-1], interpolation=cv2.INTER_AREA
        )
        cover = softened(cv2.convertScaleAbs(cover, alpha=rng.uniform(1, 1.4)), rng.uniform(0, 0.6))
        pixels = printing.inked(pixels, cover, np.full(3, rng.uniform(0, 0.3)))
    return Picture(page._replace(pixels=pixels), blank)


class _View:
    """The lens: perspective, and blur that may differ across the page."""

    def __init__(self, shape: tuple[int, ...], zoom: float, device: str, rng: Generator) -> None:
        height, width = shape
        self.size = round(width * zoom), round(height * zoom)
        tilt, slant = {"camera": (0.018, 0.016), "scanner": (0.005, 0), "none": (0, 0)}[device]
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
        turn = rng.normal(0, tilt) * corners[:, ::-1] * (-height / width, width / height)
        seen = corners + turn + rng.normal(0, slant, (4, 2))
        self._matrix = cv2.getPerspectiveTransform(
            ((corners + 1) / 2 * (width, height)).astype("f4"),
            ((seen + 1) / 2 * self.size).astype("f4"),
        )
        self._sharpest = 0.3 / zoom
        self._blur = self._sharpest * (1 if device == "none" else 1 + rng.gamma(1.6, 0.45))
        self._shake = np.exp(rng.normal(0, 0.2 if device == "camera" else 0.08))
        self._defocus = None
        if device == "camera" and rng.random() < 0.35:
            self._defocus = cv2.resize(rng.random((2, 3), np.float32) ** 2, self.size)

    def seen(self, layer: np.ndarray, *, sharp: bool = False) -> np.ndarray:
        blur = self._sharpest if sharp else self._blur
        soft = cv2.GaussianBlur(layer, (0, 0), blur * self._shake, sigmaY=blur / self._shake)
        seen = cv2.warpPerspective(soft, self._matrix, self.size)
        if sharp or self._defocus is None:
            return seen
        return cv2.blendLinear(softened(seen, 1.1), seen, self._defocus, 1 - self._defocus)

    def moved(self, strip: Strip) -> Strip:
        points = np.array([[strip.at(0), strip.at(9), strip.at(0, 9)]], np.float32)
        after = cv2.perspectiveTransform(points, self._matrix)
        return transformed(strip, cv2.getAffineTransform(points, after))


def _photographed(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    pixels = camera.noisy(camera.shaded(pixels, rng), np.exp(rng.uniform(-0.3, 1.8)), rng)
    if rng.random() < 0.4:  # Noise reduction flattens the paper and spares the edges.
        soft: np.ndarray = cv2.blur(pixels, (3, 3))
        limit = np.full_like(pixels, round(rng.uniform(2, 9)))
        pixels = soft.clip(cv2.subtract(pixels, limit), cv2.add(pixels, limit))
    if rng.random() < 0.8:
        pixels = camera.sharpened(pixels, rng.uniform(0.2, 1.8), rng.uniform(0.6, 1.8))
    return camera.colour_adjusted(pixels, rng)


def _scanned(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Scanners raise the contrast, and often turn the paper pure white."""
    if rng.random() < 0.25:  # The three sensors do not quite line up.
        pixels[1:, :, 0] = cv2.addWeighted(pixels[1:, :, 0], 0.7, pixels[:-1, :, 0], 0.3, 0)
    pixels = camera.noisy(pixels, np.exp(rng.uniform(-0.7, 1.3)), rng)
    if rng.random() < 0.55:
        pixels = camera.sharpened(pixels, rng.uniform(0.2, 1.8), rng.uniform(0.6, 1.5))
    black, white = rng.uniform(-15, 60), rng.uniform(205, 258)
    curve = np.clip((np.arange(256) - black) / (white - black), 0, 1) ** np.exp(
        rng.normal(0.1, 0.25)
    )
    if rng.random() < 0.1:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.LUT(pixels, (255 * curve).astype(np.uint8))
