"""Measuring how closely two pages agree, once one is laid on the other."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.same_photo.alignment import Affine, refined, rescaling, warped
from kanhe.documents.same_photo.grids import Grid, blurred, detail
from kanhe.documents.same_photo.signature import Signature


class Agreement(NamedTuple):
    print: float
    """The share of the print that is the same, outside the middle of the page."""
    shading: float
    """The correlation of the paper's shadows, folds and stains."""
    seal: float
    """The correlation of the strokes of the seals, or 0 if there are none."""
    shift: float
    """The farthest that a corner of the picture moved, as a share of its sides."""
    light_error: float
    """By what share the brightness of the paper typically differs, apart from exposure."""
    changed: NDArray[np.bool_]
    """The cells of the new page whose ink differs."""
    between_pages: Affine
    """From the new page to the earlier one, both in shares of their width and height."""


def agreement(new: Signature, earlier: Signature, guess: Affine) -> Agreement:
    ink, earlier_ink = new.ink.unpacked(), earlier.ink.unpacked()
    affine = refined(ink, earlier_ink, guess)
    same_print, changed = _print(ink, earlier_ink, affine)
    paper, earlier_paper = new.paper.unpacked(), earlier.paper.unpacked()
    between_papers = (
        rescaling(earlier_ink.shape, earlier_paper.shape)
        @ affine
        @ rescaling(paper.shape, ink.shape)
    )
    between_seals = np.linalg.inv(_seal_to_cells(earlier)) @ affine @ _seal_to_cells(new)
    between_pages = (
        to_page(earlier, earlier_ink.shape) @ affine @ np.linalg.inv(to_page(new, ink.shape))
    )
    moves = (between_pages - np.eye(3)) @ [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]]
    shading, light_error = _light(paper, earlier_paper, between_papers)
    return Agreement(
        print=same_print,
        shading=shading,
        light_error=light_error,
        seal=_seal(new.seal.unpacked(), earlier.seal.unpacked(), between_seals),
        shift=float(np.hypot(*moves[:2]).max()),
        changed=changed,
        between_pages=between_pages,
    )


def to_page(signature: Signature, shape: tuple[int, ...]) -> Affine:
    """The map from the cells of a signature's grid to shares of the page's width and height."""
    left, top, right, bottom = np.divide(signature.region, signature.size * 2)
    across, down = (right - left) / shape[1], (bottom - top) / shape[0]
    return np.array([[across, 0, left + across / 2], [0, down, top + down / 2], [0, 0, 1]])


def _print(new: Grid, earlier: Grid, affine: Affine) -> tuple[float, NDArray[np.bool_]]:
    shared = warped(np.ones_like(earlier), affine, new.shape) > 0.99
    # Ink is measured against its surroundings, which a crop changes along the edges.
    square = np.ones((5, 5), np.uint8)
    shared = cv2.erode(shared.astype(np.uint8), square, borderValue=(0,)) > 0
    one, other = blurred(new, 0.6), warped(blurred(earlier, 0.6), affine, new.shape)
    inked = shared & (np.minimum(one, other) > 0.08)
    if inked.sum() < 100:
        return 0.0, np.zeros_like(shared)
    other *= np.median(one[inked] / other[inked])
    strongest = np.maximum(one, other)
    nearby = cv2.dilate(strongest, np.ones((3, 3), np.uint8))
    difference, contrast = abs(one - other), np.asarray(nearby, np.float32)
    same = difference <= 0.025 + 0.12 * contrast
    # Boxes need a higher floor, or rounding would put them on blank paper.
    changed = shared & (difference > 0.045 + 0.06 * contrast)
    counted = shared & (strongest > 0.08)
    height, width = new.shape
    counted[round(0.3 * height) : round(0.8 * height), width // 8 : -(width // 8)] = False
    return float((counted & same).sum() / max(counted.sum(), 100)), changed


def _light(new: Grid, earlier: Grid, affine: Affine) -> tuple[float, float]:
    seen = warped((earlier > 0).astype(np.float32), affine, new.shape)
    other = warped(earlier, affine, new.shape)
    other /= np.maximum(seen, 0.5)
    shared = (new > 0) & (seen > 0.9)
    # Any two sheets have their edges in common, so only smooth paper counts.
    shared &= _is_smooth(new, shared) & _is_smooth(other, shared)
    if shared.sum() < 80:
        return 0.0, 1.0
    weights = shared.astype(np.float32)
    coverage = blurred(weights, 1)[shared]
    one, two = (blurred(each * weights, 1)[shared] / coverage for each in (new, other))
    one, two = one - one.mean(), two - two.mean()
    contrast = np.clip(one @ two / (two @ two + 1e-9), 0.8, 1.25)
    # The limit keeps a few strong shadows from deciding alone.
    details = (np.tanh(detail(each, 0.8, weights) / 0.004) * weights for each in (new, other))
    errors = one - contrast * two
    return _correlation(*details), float(np.percentile(abs(errors - np.median(errors)), 75))


def _is_smooth(paper: Grid, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    highest, lowest = (
        cv2.dilate(np.where(known, each, np.float32(-9)), np.ones((3, 3), np.uint8))
        for each in (paper, -paper)
    )
    return np.asarray(highest + lowest < 0.12)


def _seal(new: Grid, earlier: Grid, affine: Affine) -> float:
    shared = (warped(np.ones_like(earlier), affine, new.shape) > 0.99).astype(np.float32)
    if shared.mean() < 0.6:
        return 0.0
    one, other = (detail(each, 0.7, shared) for each in (new, warped(earlier, affine, new.shape)))
    return _correlation(one * shared, other * shared)


def _seal_to_cells(signature: Signature) -> Affine:
    left, top = signature.seal_corner
    return np.array([[0.5, 0, left / 2 - 0.25], [0, 0.5, top / 2 - 0.25], [0, 0, 1]])


def _correlation(one: Grid, other: Grid) -> float:
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-3))
