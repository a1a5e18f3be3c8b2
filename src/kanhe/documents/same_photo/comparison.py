"""Deciding whether two pages come from one photograph, and where they differ."""

from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kanhe.documents.geometry import Box, clipped
from kanhe.documents.same_photo.agreement import Agreement, agreement, to_page
from kanhe.documents.same_photo.alignment import Affine, through
from kanhe.documents.same_photo.hashing import sketch_distance
from kanhe.documents.same_photo.signature import (
    QR_CODE,
    SOME_LIGHT,
    SOME_SKEW,
    VERSION,
    Point,
    Signature,
)

Evidence = Literal["light", "scan", "qr_code"]

CLEAR_LIGHT = 0.006
"""With this much uneven light, the seal and the QR code may have been replaced too."""
_NEAR_VIEWS = 0.16
_SAME_CODE = 0.12
_MOST_BOXES = 20


class Match(NamedTuple):
    evidence: Evidence
    """What is particular to the picture, strongest first.

    `light`: uneven light and the paper's shading. `scan`: the skew, the framing and the seal of a
    flat scan. `qr_code`: the framing and the QR code, with either the seal or the skew.
    """
    boxes: tuple[Box, ...]
    """Where the ink differs, in the pixels of the new page, largest first."""
    from_earlier: Affine
    """From the pixels of the earlier page to those of the new page."""

    def on_new_page(self, box: Box) -> Box:
        """Where a box of the earlier page lies."""
        left, top, right, bottom = box
        corners = [[left, right, left, right], [top, top, bottom, bottom], [1, 1, 1, 1]]
        across, down, _ = np.rint(self.from_earlier @ corners).astype(int).tolist()
        return min(across), min(down), max(across), max(down)


def compare(new: Signature, earlier: Signature) -> Match | None:
    """The match if both pages come from one photograph or scan, whatever their text."""
    if (found := measure(new, earlier)) and (evidence := _evidence(new, earlier, found)):
        to_earlier = np.diag([*earlier.size, 1]) @ found.between_pages
        from_earlier = np.diag([*new.size, 1]) @ np.linalg.inv(to_earlier)
        return Match(evidence, _boxes(new, found.changed), from_earlier)
    return None


def hash_distance(new: Signature, earlier: Signature) -> float | None:
    """A quick guide to which pages are worth comparing. None if these two cannot match."""
    return nearest[0] if (nearest := _nearest_views(new, earlier)) else None


def measure(new: Signature, earlier: Signature) -> Agreement | None:
    """How closely the pages agree, or None if their hashes already tell them apart."""
    nearest = _nearest_views(new, earlier)
    return agreement(new, earlier, through(*nearest[1:])) if nearest else None


def _nearest_views(
    new: Signature, earlier: Signature
) -> tuple[float, tuple[Point, Point], tuple[Point, Point]] | None:
    if new.version != VERSION or earlier.version != VERSION:
        return None
    pairs = (
        (distance, one.ends, other.ends)
        for one in new.views
        for other in earlier.views
        if one.name == other.name
        and (distance := sketch_distance(one.sketch, other.sketch)) <= _NEAR_VIEWS
    )
    return min(pairs, default=None)


def _evidence(new: Signature, earlier: Signature, found: Agreement) -> Evidence | None:
    if found.print < 0.85:
        return None
    light = min(new.light, earlier.light)
    # The fainter the light, the more exactly it must repeat.
    same_light = found.shading >= 0.85 and found.light_error <= min(0.5 * light, 0.008)
    if same_light and light >= CLEAR_LIGHT:
        return "light"
    # The page is flat or nearly so. Electronic licences of one bureau share their framing and
    # their seal, but each has its own QR code.
    codes = [view.sketch for view in (*new.views, *earlier.views) if view.name == QR_CODE]
    code_distance = sketch_distance(*codes) if len(codes) == 2 else None
    same_code = code_distance is not None and code_distance <= _SAME_CODE
    if code_distance is not None and not same_code:
        return None
    same_seal = found.seal >= 0.92
    if same_light and light >= SOME_LIGHT and same_seal:
        return "light"
    # Two sheets are almost never laid on a scanner, and then cropped, in just the same way.
    if found.shift > 0.002 or found.light_error > 0.006:
        return None
    scanned = light >= SOME_LIGHT or min(new.skew, earlier.skew) >= SOME_SKEW
    if scanned and same_seal:
        return "scan"
    return "qr_code" if same_code and (same_seal or scanned) else None


def _boxes(new: Signature, changed: NDArray[np.bool_]) -> tuple[Box, ...]:
    """Joins changed cells along lines of text, and drops single ones, which noise can cause."""
    joined = cv2.dilate(changed.astype(np.uint8), np.ones((1, 5), np.uint8))
    count, labels = cv2.connectedComponents(joined)
    sizes = np.bincount(labels[changed], minlength=count)
    to_pixels = np.diag([*new.size, 1]) @ to_page(new, changed.shape)
    boxes = []
    for label in np.argsort(-sizes)[: min(_MOST_BOXES, int((sizes >= 2).sum()))]:
        rows, columns = np.nonzero(changed & (labels == label))
        corners = [
            [columns.min() - 1.5, rows.min() - 1, 1],
            [columns.max() + 1.5, rows.max() + 1, 1],
        ]
        (left, top, _), (right, bottom, _) = np.rint(corners @ to_pixels.T).astype(int).tolist()
        boxes.append(clipped((left, top, right, bottom), *new.size))
    return tuple(boxes)
