"""The samples of one training step. They depend only on the step's number."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kanhe.features.practice.edits import Edit
from kanhe.features.practice.fonts import Typeface
from kanhe.features.practice.originals import Original
from kanhe.features.practice.samples import (
    PracticeSample,
    make_sample,
    sampled_part,
    uploaded_sample,
)
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.segments import PICTURES, Role, Segment
from pretraining import typefaces
from pretraining.capture import picture_of_form

RENDERED, SCANS = 8, 1
"""The pages in each step."""
_COLUMNS, _MOST_EDITS, _BLANK_SHARE = 384, 8, 0.05
# If every page had an edit, the detector would learn to blame the oddest place on any page.
_UNEDITED_SHARE = 0.15


def samples_of(step: int, scans: Sequence[Original]) -> list[PracticeSample]:
    rng = np.random.default_rng(step)
    # Pages come in pairs with one typeface, so that a piece of one looks at home in the other.
    pages: list[tuple[Crop, bool, list[Typeface]]] = []
    for _ in range(RENDERED // 2):
        style = typefaces.style_from(typefaces.VALUE_STYLES, rng)
        own = typefaces.typeface_in(style, rng)
        for _ in range(2):
            other = pages[-1][0] if pages else None
            blank = rng.random() < _BLANK_SHARE
            face = typefaces.typeface_in("hei", rng) if blank and rng.random() < 0.4 else own
            picture = picture_of_form(face, other, rng, blank=blank)
            pages.append((*picture, _forger_typefaces(own, style, rng)))
    samples = []
    for number, (page, typed_values, faces) in enumerate(pages):
        donor = pages[number ^ 1 if rng.random() < 0.65 else number - 2][0]
        samples.append(_filled(page, rng) if typed_values else _edited(page, donor, faces, rng))
    for _ in range(SCANS):
        page, donor = (scans[each].crop() for each in rng.choice(len(scans), 2, replace=False))
        faces = [typefaces.typeface_in(style, rng) for style in ("song", "hei", "hei")]
        samples.append(_edited(page, donor, faces, rng, vary=rng.random() < 0.7))
    return samples


def _forger_typefaces(own: Typeface, style: str, rng: Generator) -> list[Typeface]:
    """A forger finds the page's own typeface, or one in its style, or does not care."""
    styles = [style] * 4 + [typefaces.style_from(typefaces.VALUE_STYLES, rng), "hei"]
    return [own, own, *(typefaces.typeface_in(each, rng) for each in styles)]


def _edited(
    page: Crop, donor: Crop, faces: list[Typeface], rng: Generator, *, vary: bool = False
) -> PracticeSample:
    edits = int(rng.integers(1, _MOST_EDITS + 1)) * (rng.random() > _UNEDITED_SHARE)
    # The stamps are too unlike real seals and portraits to teach what a swapped one looks like.
    return make_sample(
        page, donor, rng, edits=edits, columns=_COLUMNS, vary=vary, typefaces=faces, pictures=False
    )


def _filled(page: Crop, rng: Generator) -> PracticeSample:
    """Every value of the page is an edit. Lines of other words are left out, but for labels."""
    kept = [each for each in page.segments if each.field or each.role in PICTURES or _label(each)]
    page = sampled_part(page._replace(segments=kept or page.segments[:1]), rng, _COLUMNS)
    edits = [
        Edit("retype", index, each.strip.part(*each.value))
        for index, each in enumerate(page.segments)
        if not (each.role in PICTURES or _label(each))
    ]
    return uploaded_sample(page, edits, rng, _COLUMNS)


def _label(segment: Segment) -> bool:
    return segment.role == Role.WORDS and len(segment.text) < 6
