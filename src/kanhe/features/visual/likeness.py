"""Telling that two pictures are one, resized or saved again."""

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels, grey, resized

NEAR_BITS = 24
"""Of the hash's 256."""


def picture_hash(pixels: Pixels) -> bytes:
    """Which of the coarsest waves in the picture are above their median (Zauner 2010)."""
    waves = cv2.dct(resized(grey(resized(pixels, 256, 256)), 64, 64).astype(np.float32))[:16, :16]
    return np.packbits(waves > np.median(waves)).tobytes()
