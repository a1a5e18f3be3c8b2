"""What is kept of a page, to recognise the same photograph later."""

from collections.abc import Iterator

import cv2
import msgspec
import numpy as np

from kanhe.documents.geometry import Box, Pixels
from kanhe.documents.same_photo import capture
from kanhe.documents.same_photo.grids import Grid, PackedGrid, averaged, blurred
from kanhe.documents.same_photo.hashing import KEY_BYTES, hashed
from kanhe.documents.same_photo.landmarks import Landmarks
from kanhe.documents.same_photo.layers import Layers, inside_margins, reduced
from kanhe.documents.same_photo.qr_view import qr_view
from kanhe.documents.same_photo.views import view_between, whole_view

VERSION = 1
"""Raise it when signatures change. Those of different versions never match."""
WHOLE, QR_CODE = "whole", "qr_code"
SEAL_SIDE = 40
"""In half cells."""
SOME_LIGHT, SOME_SKEW = 0.002, 0.12
"""A page with less uneven light and less skew than this may be an electronic licence."""

Point = tuple[float, float]


class View(msgspec.Struct, frozen=True, array_like=True):
    """The hashes of one part of the page."""

    name: str
    ends: tuple[Point, Point]
    """Two points that place the part, in cells."""
    sketch: bytes
    keys: bytes

    @property
    def marks(self) -> list[str]:
        starts = range(0, len(self.keys), KEY_BYTES)
        return [f"photo/{self.keys[start : start + KEY_BYTES].hex()}" for start in starts]


class Signature(msgspec.Struct, frozen=True):
    """A page at about 96 x 96 cells, where a character of a field covers about 2 x 2."""

    version: int
    size: tuple[int, int]
    """The width and height of the page."""
    region: Box
    """The part of the page that the grids cover."""
    light: float
    skew: float
    views: tuple[View, ...]
    """Empty if nothing is particular to this picture."""
    ink: PackedGrid
    paper: PackedGrid
    """Zero where ink hides the paper."""
    seal: PackedGrid
    seal_corner: tuple[int, int]
    """Where the grid `seal` starts, in half cells."""

    def marks(self) -> set[str]:
        """The keys to store in an index: at most 48."""
        return {mark for view in self.views for mark in view.marks[: len(view.marks) // 2]}

    def query_marks(self) -> set[str]:
        """The keys to look up among the `marks` of earlier pages: at most 96."""
        return {mark for view in self.views for mark in view.marks}


def key_bits(view: str) -> int:
    """The more that different licences have in common in a view, the longer its keys must be."""
    return {WHOLE: 60, QR_CODE: 32}.get(view, 44)


def signature_of(pixels: Pixels) -> Signature:
    """The signature of an upright RGB page."""
    height, width = pixels.shape[:2]
    small = reduced(pixels)
    layers = untrimmed = Layers.of(small)
    left, top, right, bottom = region = inside_margins(small, width, height)
    if region != (0, 0, width, height):
        layers = Layers.of(reduced(pixels[top:bottom, left:right]))
    landmarks = Landmarks.of(layers)
    light, skew = capture.uneven_light(layers), capture.skew(layers)
    views = []
    # The limits are a little lower here, since a copy may measure less than its original.
    if light >= 0.7 * SOME_LIGHT or skew >= 0.7 * SOME_SKEW:
        # A copy may be trimmed where its original was not, so both forms are hashed.
        wholes = {(0, 0, width, height): untrimmed} | {region: layers}
        for box, seen in wholes.items():
            corners = _corners(box, region, layers.ink.shape)
            views.append(_view(WHOLE, whole_view(seen), *corners, keys=24 // len(wholes)))
    if light >= 0.7 * SOME_LIGHT:
        views += _views_of_parts(layers, landmarks)
    if light < 2 * SOME_LIGHT and (code := qr_view(untrimmed)) is not None:
        corners = _corners((0, 0, width, height), region, layers.ink.shape)
        views.append(_view(QR_CODE, code, *corners, keys=8))
    seal, seal_corner = _seal(layers, landmarks.seal)
    return Signature(
        version=VERSION,
        size=(width, height),
        region=region,
        light=light,
        skew=skew,
        views=tuple(views),
        # The square root gives faint print finer steps than dark print.
        ink=PackedGrid.of(np.sqrt(layers.ink.clip(0) + 0.02) - np.float32(0.02**0.5), 0.035),
        paper=PackedGrid.of(_paper(layers), 0.004),
        seal=PackedGrid.of(seal, 1 / 15),
        seal_corner=seal_corner,
    )


def _views_of_parts(layers: Layers, landmarks: Landmarks) -> Iterator[View]:
    emblem, title_left, title_right, lower_left, seal = landmarks
    pairs = (emblem, seal), (title_left, seal), (lower_left, seal), (title_right, lower_left)
    for number, (start, end) in enumerate(pairs):
        if abs(end - start) > 8:
            yield _view(f"part{number}", view_between(layers, start, end), start, end, keys=16)


def _corners(box: Box, region: Box, shape: tuple[int, ...]) -> tuple[complex, complex]:
    """Two opposite corners of a box, in the cells of a grid that covers `region`."""
    shares = (np.reshape(box, (2, 2)) - region[:2]) / np.subtract(region[2:], region[:2])
    first, last = shares * shape[::-1] - 0.5
    return complex(*first), complex(*last)


def _view(name: str, vector: Grid, start: complex, end: complex, *, keys: int) -> View:
    ends = (start.real, start.imag), (end.real, end.imag)
    return View(name, ends, *hashed(vector, f"{VERSION}/{name}", key_bits(name), keys))


def _paper(layers: Layers) -> Grid:
    height, width = (side // 3 for side in layers.paper.shape)
    paper = averaged(layers.paper, width, height)
    # Much darker cells are the desk, and fall below zero.
    level: Grid = paper - np.median(paper) + np.float32(0.65)
    level[(averaged(layers.clear, width, height) <= 0.5) | (level >= 1.02)] = 0
    return level


def _seal(layers: Layers, centre: complex) -> tuple[Grid, tuple[int, int]]:
    """The redness around the seal from 0 to 1, or all zeros if nothing there is red."""
    left, top = (round(2 * each) - SEAL_SIDE // 2 for each in (centre.real, centre.imag))
    move = np.array([[1.0, 0, -left], [0, 1, -top]])
    size, border = (SEAL_SIDE, SEAL_SIDE), cv2.BORDER_REPLICATE
    patch = cv2.warpAffine(blurred(layers.fine_red, 0.6), move, size, borderMode=border)
    paper, ink = np.percentile(np.asarray(patch), (30, 97))
    redness = (np.asarray(patch) - paper) / max(ink - paper, 0.04) * (ink - paper > 0.04)
    return redness.astype(np.float32), (left, top)
