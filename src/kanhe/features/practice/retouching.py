"""The tools of an image editor, applied to one area of a page."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Pixels, Strip, clipped, grey
from kanhe.features.practice.print_style import PrintStyle


class Retoucher:
    """Works on `canvas`, a copy of the area around `strip`. `finish` writes it back to the page."""

    def __init__(self, pixels: Pixels, strip: Strip, rng: Generator) -> None:
        self._page, self._rng = pixels, rng
        self._box = clipped(strip.grown(0.7, 0.45).box, *pixels.shape[1::-1])
        left, top, right, bottom = self._box
        self._target = pixels[top:bottom, left:right]
        self.canvas = self._target.astype(np.float32)
        self.sloppiness = float(rng.choice([0.05, 0.1, 0.3, 1.0]) * rng.uniform(0.3, 1))

    def finish(self) -> None:
        self._target[:] = np.clip(self.canvas + 0.5, 0, 255)

    def jitter(self, most: float) -> float:
        """A forger's random error. Its deviation is about `most` for the sloppiest forger."""
        return float(self._rng.normal(0, most * (0.15 + self.sloppiness)))

    def warped(
        self, picture: np.ndarray, strip: Strip, border: int = cv2.BORDER_CONSTANT
    ) -> np.ndarray:
        """`picture`, stretched over `strip`, in the coordinates of the canvas."""
        size = max(1, round(strip.width)), max(1, round(strip.height))
        method = cv2.INTER_AREA if size[1] < 0.7 * len(picture) else cv2.INTER_CUBIC
        x, y = strip.at(-(size[0] - 1) / 2, -(size[1] - 1) / 2)
        if not strip.angle:
            x, y = round(x), round(y)
        cos, sin = math.cos(strip.angle), math.sin(strip.angle)
        matrix = np.array([[cos, -sin, x - self._box[0]], [sin, cos, y - self._box[1]]])
        fitted = cv2.resize(picture, size, interpolation=method)
        return cv2.warpAffine(fitted, matrix, self.canvas.shape[1::-1], borderMode=border)

    def selection(self, strip: Strip) -> np.ndarray:
        """1 inside `strip`, with an edge that is hard or feathered."""
        if self._rng.random() < 0.5 and abs(strip.angle) * strip.width < 0.2 * strip.height:
            strip = strip._replace(angle=0)
        mask = self.warped(np.ones((2, 2), np.float32), strip)
        feather = self._rng.choice([0, 0.02, 0.06]) * strip.height
        return softened(mask, feather)

    def blend(self, layer: np.ndarray, mask: np.ndarray) -> None:
        self.canvas += (layer - self.canvas) * mask[:, :, None]

    def shifted(self, across: int, down: int) -> np.ndarray:
        """The area of the page that lies this many whole pixels from the canvas."""
        left, top, right, bottom = self._box
        rows = np.clip(np.arange(top, bottom) + down, 0, len(self._page) - 1)
        columns = np.clip(np.arange(left, right) + across, 0, self._page.shape[1] - 1)
        return self._page[rows].take(columns, 1).astype(np.float32)

    def grain(self, strength: float) -> np.ndarray:
        rng = self._rng
        shape = (*self.canvas.shape[:2], rng.choice([1, 3]))
        noise = softened(rng.standard_normal(shape, np.float32), rng.choice([0, 0.5, 0.9]))
        return np.asarray(noise.reshape(shape) * (strength / (noise.std() + 1e-6)))

    def erase(self, strip: Strip, style: PrintStyle) -> None:
        """Remove the print in `strip` with a tool chosen at random.

        "fill" paints a flat colour, "clone" copies nearby paper, and "wipe" spreads the lightest
        pixels. "heal" interpolates the whole area from its surroundings, and "retouch" only the
        strokes.
        """
        rng = self._rng
        mask = self.selection(strip)
        dark = grey(self._target) < style.paper.mean() - rng.uniform(0.12, 0.3) * style.contrast
        reach = 1 + 2 * max(1, round(strip.height * rng.uniform(0.03, 0.1)))
        strokes = cv2.dilate(dark.view(np.uint8), np.ones((reach, reach), np.uint8))
        way = rng.choice(
            ["fill", "heal", "retouch", "clone", "wipe"], p=[0.25, 0.2, 0.3, 0.15, 0.1]
        )
        if way == "fill":
            paper = np.broadcast_to(style.paper + self.jitter(5), self.canvas.shape)
        elif way == "clone":
            paper = self._cloned(strip, style, mask)
        elif way == "wipe":
            paper = cv2.blur(cv2.dilate(self.canvas, np.ones((2 * reach + 1,) * 2)), (reach, reach))
            paper += (style.paper - paper.mean((0, 1))) * rng.random()
        else:
            hidden = np.maximum(strokes, mask > 0.05) if way == "heal" else strokes
            paper = _filled(self.canvas, hidden, strip.height * rng.uniform(0.04, 0.2))
            if way == "retouch":
                mask = mask * softened(strokes.astype(np.float32), rng.choice([0, 0.6]))
        if way != "clone" and rng.random() > 0.25 + 0.6 * self.sloppiness:
            paper = paper + self.grain(style.grain * rng.uniform(0.4, 1.3))
        self.blend(paper, mask)

    def _cloned(self, strip: Strip, style: PrintStyle, mask: np.ndarray) -> np.ndarray:
        """The emptiest of a few nearby areas, with any dark ink in it lightened."""
        moves = (self._rng.normal(0, (5, 2.5), (8, 2)) * strip.height).astype(int)
        layers = [self.shifted(*move) for move in moves.tolist()]
        layer = min(layers, key=lambda each: float(np.abs(np.diff(each[:, :, 1] * mask)).sum()))
        layer = layer + (style.paper - np.median(layer[::3, ::3], (0, 1))) * (1 - self.sloppiness)
        return np.asarray(np.maximum(layer, style.paper - 0.12 * style.contrast), np.float32)


def softened(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0.25 else picture


def _filled(picture: np.ndarray, hidden: np.ndarray, sigma: float) -> np.ndarray:
    """Inpainting: each pixel becomes a weighted mean of nearby pixels that are not `hidden`.

    Where none is near, a wider blur takes over, and then the lightest colour.
    """
    known = (1 - hidden).astype(np.float32)[:, :, None]
    weighted = np.concatenate([picture * known, known], 2)
    near, far = (cv2.blur(weighted, (1 + 2 * math.ceil(each),) * 2) for each in (sigma, 8 * sigma))
    sums = cv2.blur(near, (3, 3)) + 0.02 * far + 1e-4 * np.append(picture.max((0, 1)), 1)
    return np.asarray(sums[:, :, :3] / sums[:, :, 3:], np.float32)
