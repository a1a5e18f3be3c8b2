"""The colours of a whole document: its paper and its seal."""

import cv2
import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, clipped, enclosing, resized, widened
from kanhe.documents.transcript import Transcript

PAGE_COLOUR_FEATURES = 8


def page_colour_of(pixels: Pixels, transcript: Transcript) -> tuple[np.ndarray, Strip | None]:
    """The features, and the position of the seal if one is found.

    The features are the paper's tint and brightness, the seal's tint, and whether there is a seal.
    """
    height, width = pixels.shape[:2]
    boxes = [line.strip.grown(1, 1).box for line in transcript.lines] or [(0, 0, width, height)]
    left, top, right, bottom = clipped(enclosing(boxes), width, height)
    seal, seal_colour = _seal(pixels, clipped(widened(enclosing(boxes), 0.25), width, height))
    paper = np.percentile(_thumbnail(pixels[top:bottom, left:right], 48, 48), 70, (0, 1))
    page_colour = [
        *(10 * _tint(paper)),
        paper.mean() / 128 - 1,
        *(2 * seal_colour),
        seal is not None,
    ]
    return np.array(page_colour, np.float32), seal


def _seal(pixels: Pixels, area: Box) -> tuple[Strip | None, np.ndarray]:
    """The largest strongly coloured patch in the lower half of the text, and its tint."""
    left, top, right, bottom = area
    top = (top + bottom) // 2
    small = _thumbnail(pixels[top:bottom, left:right], 192, 64)
    coloured = cv2.dilate((np.ptp(small, 2) > 50).view(np.uint8), np.ones((3, 3), np.uint8))
    count, labels, blobs, centres = cv2.connectedComponentsWithStats(coloured)
    if count < 2 or blobs[largest := 1 + blobs[1:, 4].argmax(), 4] < 40:
        return None, np.zeros(3)
    scale = np.array([(right - left) / 192, (bottom - top) / 64])
    x, y = (centres[largest] * scale + (left, top)).tolist()
    width, height = (blobs[largest, 2:4] * scale).tolist()
    seal = Strip(x, y, width, height, 0) if 0.5 < width / height < 2 else None
    return seal, _tint(small[labels == largest].mean(0))


def _thumbnail(pixels: Pixels, width: int, height: int) -> Pixels:
    return resized(resized(pixels, 2 * width, 2 * height), width, height)


def _tint(colour: np.ndarray) -> np.ndarray:
    """Each channel relative to the mean of the three, so that brightness does not matter."""
    return np.asarray((colour + 1) / (colour.mean() + 1) - 1)
