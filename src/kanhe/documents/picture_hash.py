"""A perceptual hash, which recognises a picture that was resized or saved again."""

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels, grey, resized


def picture_hash(pixels: Pixels) -> bytes:
    """A 256-bit DCT hash (Zauner 2010).

    Each bit says whether one of the 16 x 16 lowest frequencies of a grey thumbnail is above their
    median. Resizing and compression mostly change high frequencies, so they flip few bits.
    """
    waves = cv2.dct(resized(grey(resized(pixels, 256, 256)), 64, 64).astype(np.float32))[:16, :16]
    return np.packbits(waves > np.median(waves)).tobytes()


def distance(one: bytes, other: bytes) -> int:
    """The Hamming distance: how many of the 256 bits differ."""
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()
