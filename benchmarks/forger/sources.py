"""The real pictures of each split, without the edits that they came with."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from benchmarks.realdata import DATA, licences


class Source(NamedTuple):
    kind: str
    index: int
    path: object
    blanked: list

    @property
    def name(self):
        return f"{self.kind}-{self.index:03}"


def sources(split):
    found = [
        Source("licence", i, row["path"], [_on_grid(*box) for box in row["replaced_boxes"]])
        for i, row in enumerate(licences())
    ]
    receipts = sorted((DATA / "receipts" / "img").iterdir())
    found += [Source("receipt", i, path, []) for i, path in enumerate(receipts)]
    return [each for each in found if _split_of(each.index) == split]


def _split_of(index):
    return "test" if index % 3 == 2 else "dev" if index % 9 in (1, 4) else "train"


def _on_grid(left, top, right, bottom):
    return max(left, 0) // 8 * 8, max(top, 0) // 8 * 8, -(-right // 8) * 8, -(-bottom // 8) * 8


def unedited(source):
    """The file's bytes. A licence keeps its tables, so that other blocks hardly change."""
    if not source.blanked:
        return source.path.read_bytes()
    with Image.open(source.path) as picture:
        pixels = np.array(picture.convert("RGB"))
        coding = {
            "qtables": picture.quantization,
            "subsampling": JpegImagePlugin.get_sampling(picture),
        }
    hole = np.zeros(pixels.shape[:2], np.uint8)
    for left, top, right, bottom in source.blanked:
        hole[top:bottom, left:right] = 1
    # The paper is judged on a small copy, where a median removes the print around the hole.
    shrink = min(1, 400 / max(hole.shape))
    small = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    paper = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3))), 15)
    gap = cv2.dilate(cv2.resize(hole, small.shape[1::-1]), np.ones((5, 5)))
    paper = cv2.GaussianBlur(cv2.inpaint(paper, gap, 5, cv2.INPAINT_NS), (0, 0), 2)
    pixels[hole > 0] = cv2.resize(paper, hole.shape[::-1])[hole > 0]
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", **coding)
    return file.getvalue()
