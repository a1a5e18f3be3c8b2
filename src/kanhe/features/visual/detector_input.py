"""The edit detector's input: the pixels of the line strip, and features for each column."""

import cv2
import msgspec
import numpy as np

from kanhe.documents.geometry import Pixels, grey
from kanhe.features.fields import group_of
from kanhe.features.visual.copy_move import copy_move_features
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.glyph_consistency import glyph_consistency_features, glyph_similarities
from kanhe.features.visual.jpeg_ghosts import jpeg_ghosts
from kanhe.features.visual.line_strip import COLUMN, LineStrip, sampled
from kanhe.features.visual.segments import Role, Segment
from kanhe.features.visual.texture import texture_features

CHANNELS = 8
"""Red, green and blue, with the paper's colour divided out. Then five amplified channels:
brightness, red minus green, blue minus green, grain and JPEG ghosts.
"""
GRAIN = 6
CONTEXT_FEATURES = len(Role) + 7
ALONG = len(Role) + 3
"""The context feature that runs from -0.5 to 0.5 along a segment."""
MOST_COLUMNS = 960

_PAPER = 215  # The level that paper is brought to.
_LEVELS = np.arange(256)


class DetectorInput(msgspec.Struct, frozen=True):
    pixels: np.ndarray
    """Height x width x `CHANNELS`."""
    columns: np.ndarray
    """A row for each column: context, texture, glyph consistency and copy-move features."""
    owners: np.ndarray
    """For each column, the index of its segment in the line strip."""
    field_groups: np.ndarray
    """For each segment, its field's place in `FIELD_GROUPS`."""


def detector_input_of(
    view: Crop, most_columns: int = MOST_COLUMNS
) -> tuple[DetectorInput, LineStrip]:
    """Also returns the line strip, in the coordinates of `view`. `view` must have a segment."""
    small, line_strip = view.reduced(), LineStrip(view.segments, most_columns)
    light = grey(view.pixels)
    # JPEG ghosts are measured at full size, because resizing destroys the 8 x 8 block grid.
    ghost, ghost_clarity = jpeg_ghosts(light, line_strip.places[1::2, 1::2])
    near = line_strip
    if small is not view:
        light, near = grey(small.pixels), line_strip.scaled(light.shape[0] // len(small.pixels))
    # Divide out the paper and scale by the contrast, so that lighting does not matter. `ink` is
    # then 0 on paper and 1 on the page's usual ink.
    colour = cv2.divide(near.sample(small.pixels), _paper(small.pixels, near), scale=_PAPER)
    level = grey(colour.astype(np.uint8, copy=False))
    contrast = _contrast(level)
    ink = cv2.LUT(level, ((_PAPER - _LEVELS) / contrast).astype(np.float32))
    grain = near.sample(cv2.convertScaleAbs(cv2.Laplacian(light, cv2.CV_16S)), cv2.INTER_NEAREST)
    red, green, blue = cv2.split(colour)
    stretch = _table(_PAPER + (_LEVELS - _PAPER) * 165 / contrast)
    channels = [
        *(cv2.LUT(each, stretch) for each in (red, green, blue)),
        cv2.LUT(level, _magnifier(_PAPER, 3)),
        *(
            cv2.LUT(cv2.addWeighted(each, 1, green, -1, 128), _magnifier(128, 3))
            for each in (red, blue)
        ),
        cv2.LUT(grain, _table(46 * np.log1p(_LEVELS))),
        cv2.resize(_table(96 + 200 * ghost), level.shape[::-1], interpolation=cv2.INTER_NEAREST),
    ]
    segments = [view.segments[index] for index in line_strip.kept]
    page = [np.log(near.usual_height / 28), np.log(contrast / 128), 2 * ghost_clarity - 1]
    widths = np.array([each.strip.width for each in segments])[line_strip.owners]
    shares, found = (
        0.5 + line_strip.offsets * COLUMN * np.abs(line_strip.steps) / widths,
        glyph_similarities(ink, near),
    )
    columns = [
        _context(segments, line_strip, shares),
        np.tile(page, (len(line_strip.owners), 1)),
        texture_features(ink, channels, line_strip.owners),
        glyph_consistency_features(found, segments, line_strip.owners, shares),
        copy_move_features(light, found, near),
    ]
    table = np.concatenate(columns, 1, dtype=np.float32)
    owners = line_strip.owners.astype(np.int32)
    groups = np.array([group_of(each.field) for each in segments], np.int32)
    return DetectorInput(cv2.merge(channels), table, owners, groups), line_strip


def _paper(pixels: Pixels, line_strip: LineStrip) -> np.ndarray:
    """The colour of the paper over a wide area, against which a painted patch stands out."""
    step = max(2, round(line_strip.usual_height / 3))
    paper = cv2.blur(cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step]), 11), (3, 3))
    coarse = sampled(np.maximum(paper, 8), line_strip.places[2::4, 2::4] / step)
    return cv2.resize(coarse, line_strip.places.shape[::-1])


def _contrast(level: Pixels) -> float:
    """How much darker than the paper the page's usual ink is."""
    darkest = level[8:-8].min(0).reshape(-1, COLUMN).min(1)
    return max(20.0, _PAPER - float(np.percentile(darkest, 30)))


def _context(segments: list[Segment], line_strip: LineStrip, share: np.ndarray) -> np.ndarray:
    """For each column: its role, its segment's size and shape, and its position in the segment."""
    owners = line_strip.owners
    facts = [(each.role, each.strip.width, each.strip.height, *each.value) for each in segments]
    role, width, height, start, end = np.array(facts)[owners].T
    label = ((share < start) & (start > 0)) | ((share > end) & (end < 1))
    to_end = np.bincount(owners)[owners] / 2 - np.abs(line_strip.offsets)
    return np.column_stack(
        [
            np.eye(len(Role))[np.where(label, Role.WORDS, role).astype(int)],
            2 * np.clip(np.log(height / line_strip.usual_height), -1, 1),
            np.log(width / height) / 2 - 1,
            np.exp(-to_end / 2),
            np.clip(share, 0, 1) - 0.5,
        ]
    )


def _magnifier(middle: int, knee: float) -> np.ndarray:
    """A lookup table that amplifies small differences from `middle` and compresses large ones."""
    return _table(128 + 32 * np.arcsinh((_LEVELS - middle) / knee))


def _table(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(values, 0, 255), np.uint8)
