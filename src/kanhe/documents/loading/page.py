"""A decoded page, and what its file says about itself."""

import math
import re
from dataclasses import dataclass, replace

import cv2
import msgspec

from kanhe.documents.geometry import Box, Pixels, turned_box

WORKING_SIDE = 4200
"""A photo with a longer side is reduced. A 12-megapixel photo stays whole."""
_LONG = 2.5  # No camera's picture is this many times longer than it is wide.
_LONGEST_SIDE = 32_000  # OpenCV cannot warp a picture with a side of 32,767.

_EDITORS = re.compile(
    r"photoshop|gimp|meitu|美图|picsart|snapseed|pixlr|photopea|paint\.net|pixelmator|affinity"
    r"|illustrator|coreldraw|canva\b|醒图|光影魔术手|neo ?imaging|fotor|krita|inkscape",
    re.IGNORECASE,
)
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Origin(msgspec.Struct, frozen=True):
    format: str
    editor: str | None = None
    camera: bool = False
    jpeg_table: tuple[int, ...] = ()
    """The quantisation table of the luminance."""
    ai_label: str | None = None
    """The standard or generator by which the metadata says that AI made the picture."""


@dataclass(frozen=True)
class Page:
    number: int
    pixels: Pixels
    origin: Origin
    scale: float = 1.0
    """How many pixels of the file correspond to one of `pixels`, along each side."""
    overlays: tuple[Box, ...] = ()
    """Where a PDF draws visible text on top of a picture of the page."""
    turns: int = 0

    def turned(self, quarters: int) -> "Page":
        """Turned anticlockwise."""
        overlays = tuple(turned_box(each, self.pixels, quarters) for each in self.overlays)
        pixels = cv2.rotate(self.pixels, _TURNS[quarters])
        return replace(self, pixels=pixels, overlays=overlays, turns=quarters)  # type: ignore[arg-type]


def is_long(width: float, height: float) -> bool:
    """Whether it has the shape of a scrolling screenshot."""
    return max(width, height) > _LONG * min(width, height)


def working_side(width: float, height: float) -> int:
    """The longest side that a page of this shape may keep. A long page is limited by its area."""
    if not is_long(width, height):
        return WORKING_SIDE
    shape = max(width, height) / min(width, height)
    return min(round(WORKING_SIDE * math.sqrt(0.75 * shape)), _LONGEST_SIDE)


def editor_named(*metadata: object) -> str | None:
    """Only the product's name is kept, as metadata may hold anything."""
    found = _EDITORS.search(" ".join(map(str, metadata)))
    return found[0].title() if found else None
