"""The tools of an image editor, on the part of a page around some characters."""

import cv2
import numpy as np

from benchmarks.forger.layout import window
from kanhe.documents.geometry import Strip


def softened(layer, sigma):
    return cv2.GaussianBlur(layer, (0, 0), sigma) if sigma else layer


def mixed(under, over, share):
    return under + (over - under) * share


def padded(strip):
    """With the blurred rim of the ink, but little of the neighbours."""
    rim = 0.06 * strip.height
    return strip._replace(width=strip.width + 1.5 + 2 * rim, height=strip.height + 2 + 4 * rim)


def paper_and_ink(pixels, strip):
    """The two colours that an eyedropper would pick."""
    colours = pixels[window(strip.grown(0.15, 0.15))].reshape(-1, 3).astype(np.float32)
    colours, count = colours[colours.sum(1).argsort()], len(colours)
    return np.median(colours[count // 2 :], 0), colours[: count // 25 + 1].mean(0)


class Canvas:
    def __init__(self, pixels, target):
        self.window = window(target.grown(0.25, 0.25))
        self.before = pixels[self.window].astype(np.float32)
        self.y, self.x = np.mgrid[self.window][:, : len(self.before), : self.before.shape[1]]
        self.paper, self.ink = paper_and_ink(pixels, target)
        self.print = (self.paper - self.before).sum(2) / max((self.paper - self.ink).sum(), 1)

    def selection(self, strip, feather=0):
        along, across = strip.locate(self.x, self.y)
        depth = np.minimum(strip.width / 2 - abs(along), strip.height / 2 - abs(across))
        return (np.clip(depth / feather + 0.5, 0, 1) if feather else depth > 0)[..., None] * 1.0

    def placed(self, pixels, origin, target, border=cv2.BORDER_REPLICATE):
        """A layer with `pixels` moved, turned and scaled so that `origin` lies on `target`."""
        along, across = target.locate(self.x, self.y)
        spots = origin.at(
            along * origin.width / target.width, across * origin.height / target.height
        )
        maps = [each.astype(np.float32) for each in spots]
        return cv2.remap(pixels, *maps, cv2.INTER_CUBIC, borderMode=border).astype(np.float32)

    def stamped(self, ink, target):
        height, width = ink.shape
        whole = Strip((width - 1) / 2, (height - 1) / 2, width, height, 0)
        return self.placed(ink, whole, target, cv2.BORDER_CONSTANT).clip(0, 1)

    def healed(self, rng):
        """The paper without its print, with grain to match."""
        reach = 3 + 2 * (len(self.before) // 40)
        hole = cv2.dilate((self.print > 0.22).astype(np.uint8), np.ones((reach, reach)))
        if hole.mean() > 0.92:
            return np.broadcast_to(self.paper, self.before.shape)
        smooth = cv2.inpaint(self.before.astype(np.uint8), hole, 3, cv2.INPAINT_TELEA)
        grain = (self.before - softened(self.before, 1.5))[hole == 0]
        noise = np.random.default_rng(rng.getrandbits(32)).normal(size=hole.shape)
        return smooth + (hole * softened(noise, 0.6) * 2 * np.median(abs(grain)))[..., None]
