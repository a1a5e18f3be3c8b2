"""Covers the painted boxes with empty paper from nearby, so that they do not look like erasures."""

import io

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

_BLOCK = 8  # Paper is moved by whole JPEG blocks, so that the file's grid stays in step.


def blanked(source):
    """The file's bytes. It keeps its JPEG tables, so that other blocks hardly change."""
    if not source.painted:
        return source.path.read_bytes()
    with Image.open(source.path) as picture:
        pixels = np.array(picture.convert("RGB"))
        coding = {
            "qtables": picture.quantization,
            "subsampling": JpegImagePlugin.get_sampling(picture),
        }
    margin = 2 + max(pixels.shape) // 1500
    hole = np.zeros(pixels.shape[:2], np.uint8)
    boxes = [_grown(box, margin, hole.shape) for box in source.painted]
    for left, top, right, bottom in boxes:
        hole[top:bottom, left:right] = 1
    busy = _print(pixels) | hole
    paper = _paper(pixels, busy)
    busy |= cv2.blur(cv2.absdiff(pixels, paper)[..., 1].copy(), (3, 3)) > 9  # Folds and glare.
    filled, sums = pixels.copy(), cv2.integral(busy)
    for box in boxes:
        for tile in _tiles(box, max(hole.shape) // 40):
            here, there = _window(tile), _window(_empty_place(tile, sums, paper))
            grain = (pixels[there].astype(np.int16) - paper[there]) * (1 - busy[there])[..., None]
            filled[here] = (paper[here] + grain).clip(0, 255)
    Image.fromarray(filled).save(file := io.BytesIO(), "JPEG", **coding)
    return file.getvalue()


def _grown(box, margin, shape):
    return np.clip(np.add(box, (-margin, -margin, margin, margin)), 0, shape[::-1] * 2)


def _window(box):
    return np.s_[box[1] : box[3], box[0] : box[2]]


def _tiles(box, side):
    xs, ys = (
        np.linspace(start, end, max(1, round((end - start) / side)) + 1).astype(int)
        for start, end in (box[::2], box[1::2])
    )
    for i, j in np.ndindex(len(xs) - 1, len(ys) - 1):
        yield np.array([xs[i], ys[j], xs[i + 1], ys[j + 1]])


def _print(pixels):
    """Ink of any colour, with its blurred rim."""
    side = max(pixels.shape)
    green = cv2.GaussianBlur(pixels[..., 1].copy(), (0, 0), 0.5 + side / 4000)
    lightest = cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((side // 80 | 1,) * 2, np.uint8))
    ink = (green < cv2.convertScaleAbs(lightest, alpha=0.86)).astype(np.uint8)
    return cv2.dilate(ink, np.ones((5 + side // 1000 * 2,) * 2, np.uint8))


def _paper(pixels, busy):
    """The colour of the paper everywhere, from the nearest pixels that show it."""
    size = [round(side * 400 / max(busy.shape)) for side in busy.shape[::-1]]
    shown = cv2.resize((1 - busy).astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.99
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    known = np.dstack([small, np.ones_like(shown)]) * shown[..., None]
    reaches = ((2, 1), (6, 0.02), (20, 0.0004))
    sums = sum(cv2.GaussianBlur(known, (0, 0), sigma) * weight for sigma, weight in reaches)
    colour = (sums[..., :3] / np.maximum(sums[..., 3:], 1e-12)).round().clip(0, 255)
    return cv2.resize(colour.astype(np.uint8), busy.shape[::-1])


def _empty_place(tile, sums, paper):
    """The nearest box of the tile's size that holds no print, on paper of a similar colour."""
    height, width = paper.shape[:2]
    reach = max(height, width) // 4 // _BLOCK
    moves = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T * _BLOCK
    places = tile + np.tile(moves, 2)
    places = places[((places >= 0) & (places <= (width, height) * 2)).all(1)]
    left, top, right, bottom = places.T
    busy = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    colours = paper[(top + bottom) // 2, (left + right) // 2]
    unlike = np.abs(colours - paper[_window(tile)].mean((0, 1))).mean(1)
    distance = np.hypot(left - tile[0], top - tile[1]) / max(height, width)
    # Without a little chance, neighbouring tiles would all repeat one piece of paper.
    chance = np.random.default_rng(tile).random(len(places))
    cost = 300 * busy / ((right - left) * (bottom - top)) + unlike / 4 + 20 * distance + chance
    return places[cost.argmin()]
