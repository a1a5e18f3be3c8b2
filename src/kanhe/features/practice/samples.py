"""One training page, with or without practice edits, and a label for each column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip
from kanhe.features.practice.augmentation import recaptured, redetected, uploaded
from kanhe.features.practice.edits import Edit, PracticeEditor
from kanhe.features.practice.fonts import TYPEFACES, Typeface
from kanhe.features.visual.crop import Crop, transformed
from kanhe.features.visual.detector_input import DetectorInput, detector_input_of
from kanhe.features.visual.line_strip import LineStrip
from kanhe.features.visual.segments import PICTURES, Role

UNTOUCHED, UNCLEAR = -1, -2

# How likely each role is to be edited, as relative weights. The model learns them as its prior.
_ROLE_WEIGHTS = dict(zip(Role, (8, 1, 4, 4, 7, 0.5, 0.35), strict=True))


class Change(NamedTuple):
    field: str
    """The name of the edited field. Empty if the edit is outside any field."""
    old: str
    new: str


class PracticeSample(NamedTuple):
    detector_input: DetectorInput
    marks: np.ndarray
    """For each column, the number of the edit in it, or `UNTOUCHED` or `UNCLEAR`."""
    ways: list[str]
    changes: list[Change]


def make_sample(
    page: Crop,
    donor: Crop,
    rng: Generator,
    *,
    edits: int,
    columns: int,
    vary: bool,
    typefaces: Sequence[Typeface] = TYPEFACES,
    pictures: bool = True,
    filled: bool = False,
) -> PracticeSample:
    """`page` must have a segment. With `vary`, it is first made to look like another picture.

    Without `pictures`, no seal or portrait is swapped. With `filled`, every value is retyped.
    """
    page = sampled_part(page, rng, columns)
    page = recaptured(page, donor, rng) if vary else page._replace(pixels=page.pixels.copy())
    odds = np.array([_ROLE_WEIGHTS[each.role] for each in page.segments])
    forger = PracticeEditor(page, donor, rng, typefaces)
    if filled:
        forger.fill()
    for index in rng.choice(len(odds), 3 * edits, p=odds / odds.sum()).tolist():
        if len(forger.edits) < edits and (pictures or page.segments[index].role not in PICTURES):
            forger.edit(index)
    return uploaded_sample(page._replace(segments=forger.segments), forger.edits, rng, columns)


def sampled_part(page: Crop, rng: Generator, columns: int) -> Crop:
    """A weighted random sample of the page's segments, which fits in `columns`."""
    role_weights = np.array([_ROLE_WEIGHTS[each.role] for each in page.segments])
    order = np.argsort(rng.exponential(size=len(role_weights)) / np.sqrt(role_weights))
    shuffled = [page.segments[index] for index in order]
    return Crop.of(page.pixels, [shuffled[index] for index in LineStrip(shuffled, columns).kept])


def uploaded_sample(
    page: Crop, made: Sequence[Edit], rng: Generator, columns: int
) -> PracticeSample:
    """The sample from a page on which the edits `made` are finished."""
    page, matrix = uploaded(page, rng)
    segments = [each._replace(strip=redetected(each.strip, rng)) for each in page.segments]
    detector_input, line_strip = detector_input_of(page._replace(segments=segments), columns)
    marks = np.full(len(line_strip.owners), UNTOUCHED)
    # The loss ignores the columns next to an edit, and the source of a copy, which matches it too.
    for strip in (part for each in made for part in (each.strip, each.source) if part):
        marks[_within(line_strip, transformed(strip, matrix), 0.7, 1.15)] = UNCLEAR
    for number, each in enumerate(made):
        marks[_within(line_strip, transformed(each.strip, matrix), 0.1, 0.45)] = number
    changes = [Change(segments[each.segment].field, each.old, each.new) for each in made]
    return PracticeSample(detector_input, marks, [each.way for each in made], changes)


def _within(line_strip: LineStrip, strip: Strip, margin: float, reach: float) -> np.ndarray:
    """Which columns have their centre in `strip`.

    `margin` extends both ends, in usual print heights. `reach` is the greatest distance from the
    centre line, in heights of `strip`.
    """
    offsets = (line_strip.centres - complex(strip.x, strip.y)) * np.exp(-1j * strip.angle)
    beside = np.abs(offsets.real) < strip.width / 2 + margin * line_strip.usual_height
    return np.asarray(beside & (np.abs(offsets.imag) < reach * strip.height))
