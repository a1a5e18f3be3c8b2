"""Telling that two pictures are one, resized or saved again."""

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels, grey, resized


def picture_hash(pixels: Pixels) -> bytes:
    """Which of the coarsest waves in the picture are above their median (Zauner 2010)."""
    waves = cv2.dct(resized(grey(resized(pixels, 256, 256)), 64, 64).astype(np.float32))[:16, :16]
    return np.packbits(waves > np.median(waves)).tobytes()


def distance(one: bytes, other: bytes) -> int:
    """In bits, of 256."""
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()
