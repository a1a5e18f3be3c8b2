"""Finding a round seal, and laying its curved text out straight."""

import itertools
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.geometry import Box, Pixels, Strip, cut_scaled

Floats = NDArray[np.float32]

_RADIUS = 16  # Of the smallest seal, in the pixels in which it is looked for.
_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_LEAST_RING, _LEAST_BLACK_RING, _FAINTEST = 0.62, 0.72, 0.012


class Seal(NamedTuple):
    """An ellipse, as a circle becomes under perspective."""

    centre: complex
    radius: complex
    """Its angle is the page's."""
    squash: complex
    red: bool

    def at(self, angles: np.ndarray, share: np.ndarray | float = 1.0) -> np.ndarray:
        """The points at these angles, and at this `share` of the radius."""
        turn = np.exp(1j * angles)
        return np.asarray(self.centre + share * (self.radius * turn + self.squash / turn))

    @property
    def box(self) -> Box:
        ring = self.at(_ANGLES)
        x, y = ring.real, ring.imag
        return round(x.min()), round(y.min()), round(x.max()), round(y.max())


def find_seals(pixels: Pixels, area: Strip, smallest: float, largest: float) -> list[Seal]:
    """The seals in `area` whose radius is within the bounds. Red ones come first."""
    scale = _RADIUS / smallest
    picture = cut_scaled(pixels, area, scale)
    origin = complex(*area.at(-area.width / 2, -area.height / 2))
    unit = complex(np.exp(1j * area.angle)) / scale
    seals: list[Seal] = []
    for red in (True, False):
        ink = _ink(picture, red)
        for start in _candidates(ink, largest * scale):
            ring, cover = _fitted(ink, Seal(start[0], start[1], 0, red))
            seal = Seal(origin + ring.centre * unit, ring.radius * unit, ring.squash * unit, red)
            new = all(abs(seal.centre - each.centre) > 1.2 * abs(each.radius) for each in seals)
            if cover >= (_LEAST_RING if red else _LEAST_BLACK_RING) and new:
                seals.append(seal)
    return seals


def has_red_ink(pixels: Pixels, area: Strip) -> bool:
    redness = _redness(cut_scaled(pixels, area, 48 / area.height).astype(np.float32) + 8)
    return bool(np.percentile(redness, 90) - np.percentile(redness, 30) > 3 * _FAINTEST)


def unrolled(pixels: Pixels, seal: Seal, inner: float, outer: float) -> Pixels:
    """The band between two shares of the radius, clockwise from the bottom, as black on white."""
    angles = np.linspace(0.5 * np.pi, 2.5 * np.pi, 1200)
    points = seal.at(angles, np.linspace(outer, inner, 96)[:, None])
    green = _sampled(pixels, points)[..., 1]  # JPEG keeps it sharp, and red ink is dark in it.
    ink, paper = np.percentile(green, (4, 75))
    light = np.clip((green - ink) * 255 / max(paper - ink, 1), 0, 255).astype(np.uint8)
    return np.repeat(light[:, :, None], 3, 2)


def _ink(picture: Pixels, red: bool) -> Floats:
    """How much redder, or darker, each pixel is than the paper around it."""
    colours = picture.astype(np.float32) + 8
    level = _redness(colours) if red else -np.log(colours[..., 1])
    return cast(Floats, cv2.morphologyEx(level, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8)))


def _redness(colours: Floats) -> Floats:
    return cast(Floats, 2 * (colours[..., 0] - colours[..., 1]) / colours.sum(2).mean())


def _candidates(ink: Floats, largest: float) -> list[tuple[complex, float]]:
    """The centres and radii at which a ring has the most ink, compared with a wider ring."""
    small = cv2.resize(np.sqrt(ink), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    best, radii = np.zeros_like(small), np.zeros_like(small)
    for radius in np.arange(_RADIUS / 2, largest / 2, 1.5):
        reach = int(radius + 5)
        offset = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) - radius
        ring, around = (np.exp(-np.square(offset - shift) / 1.5) for shift in (0, 3))
        kernel = ring / ring.sum() - around / around.sum()
        score = cv2.filter2D(small, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        radii[score > best], best = radius, np.maximum(best, score)
    found = []
    for _ in range(3):
        y, x = map(int, np.unravel_index(best.argmax(), best.shape))
        if best[y, x] > 0:
            found.append((complex(2 * x + 0.5, 2 * y + 0.5), 2 * float(radii[y, x])))
        cv2.circle(best, (x, y), int(radii[y, x] / 2), (0,), -1)
    return found


def _fitted(ink: Floats, seal: Seal) -> tuple[Seal, float]:
    """Move and squash the ring on to the ink, and give the share of it that is a clear line.

    A clear line has paper just outside it, which a block of text or a QR code has not.
    """
    soft = cv2.GaussianBlur(np.sqrt(ink), (0, 0), 0.8)
    moves = np.array([(0, 0, 0), *itertools.chain(*(np.eye(3) * s for s in (1, -1, 1j, -1j)))])
    moves = moves[moves[:, 1].imag == 0]
    turn, shape = np.exp(1j * _ANGLES), np.array(seal[:3], complex)
    for step in (2, 2, 2, 1, 1, 1, 1, 0.5, 0.5):
        centre, radius, squash = (shape + step * moves).T[:, :, None]
        spokes = radius * turn + squash / turn
        inside, outside = (_sampled(soft, centre + spokes * share) for share in (1, 1.15))
        shape += step * moves[(inside - outside).mean(1).argmax()]
    seal = Seal(complex(shape[0]), complex(shape[1]), complex(shape[2]), seal.red)
    line = _sampled(ink, seal.at(_ANGLES, np.array([[0.96], [1], [1.04]]))).max(0)
    paper = _sampled(ink, seal.at(_ANGLES, np.array([[1.13], [1.18], [1.23]]))).mean(0)
    least = max(_FAINTEST * (1 if seal.red else 4), 0.3 * float(np.median(line)))
    return seal, float(np.mean(line > np.maximum(least, 2.5 * paper)))


def _sampled(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR)
