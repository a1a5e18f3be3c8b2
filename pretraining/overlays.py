"""Things that are added to a genuine picture, and that the reader takes for part of the page."""

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip, clipped
from kanhe.features.practice.fonts import typed
from kanhe.features.practice.retouching import Retoucher
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.segments import Role, Segment, usual_height
from pretraining.wording import Writer


def add_overlays(page: Crop, rng: Generator) -> list[Segment]:
    """Web sites' logos and cameras' dates, and places that are taken for a seal by mistake."""
    found, height = [], usual_height(page.segments)
    size = np.array(page.pixels.shape[1::-1])
    if rng.random() < 0.3:
        text = Writer(rng).words(3, 6) if rng.random() < 0.6 else f"{rng.integers(10**8):_}.com"
        cover, tall = typed(text, rng), height * rng.uniform(0.7, 1.7)
        x, y = (rng.uniform((0.3, 0.04), (0.85, 0.96)) * size).tolist()
        strip = Strip(x, y, tall * cover.shape[1] / len(cover), tall, 0)
        retoucher, opacity = Retoucher(page.pixels, strip, rng), min(1, rng.uniform(0.2, 1.4))
        layer, behind = retoucher.warped(cover, strip), retoucher.selection(strip.grown(0.2))
        if rng.random() < 0.5:
            behind = cv2.dilate(layer, np.ones((3, 3))) if rng.random() < 0.5 else behind
            retoucher.blend(rng.uniform(0, 255, 3).astype("f4"), opacity * behind.clip(0, 1))
        retoucher.blend(rng.uniform(0, 255, 3).astype("f4"), opacity * layer.clip(0, 1))
        retoucher.finish()
        found.append(Segment(strip, Role.WORDS if rng.random() < 0.7 else Role.UNREAD))
    if rng.random() < 0.12:
        x, y = (rng.uniform(0.1, 0.95, 2) * size).tolist()
        area = Strip(x, y, side := height * rng.uniform(1.5, 5), side, 0)
        left, top, right, bottom = clipped(area.box, *size)
        blots = rng.integers(0, 256, (*rng.integers(1, 8, 2), 3), np.uint8)
        page.pixels[top:bottom, left:right] = cv2.resize(blots, (right - left, bottom - top))
        found.append(Segment(area, Role.SEAL if rng.random() < 0.6 else Role.PORTRAIT))
    return found
