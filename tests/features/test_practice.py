"""Practice edits, and the traces that the detector sees."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kanhe.documents.geometry import Strip, grey
from kanhe.documents.loading import load_pages
from kanhe.documents.reader import read_page
from kanhe.documents.transcript import transcripts
from kanhe.features.practice.camera import compressed
from kanhe.features.practice.edits import PracticeEditor
from kanhe.features.practice.fonts import TYPEFACES, glyph
from kanhe.features.practice.originals import original_of
from kanhe.features.practice.samples import UNTOUCHED, make_sample
from kanhe.features.visual.copy_move import COPY_MOVE_FEATURES
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.detector_input import detector_input_of
from kanhe.features.visual.jpeg_ghosts import jpeg_ghosts
from kanhe.features.visual.segments import Role, Segment
from kanhe.synth.submissions import SubmissionSpec, draw


@pytest.fixture(scope="module")
def pages():
    """By kind, for two merchants."""

    def crop(data):
        (reading,) = read_page(next(load_pages(data)))
        return original_of(reading.page.pixels, next(transcripts(reading))).crop()

    drawn = [draw(SubmissionSpec(seed, "phone", None)).files for seed in "ab"]
    return {
        kind: [crop(each[kind]) for each in drawn] for kind in ("business_licence", "id_card_front")
    }


def forged(page, donor, seed):
    copy, rng = page._replace(pixels=page.pixels.copy()), np.random.default_rng(seed)
    forger = PracticeEditor(copy, donor, rng)
    forger.edit(int(rng.integers(min(8, len(page.segments)))))
    return copy, forger.edits


@pytest.mark.parametrize("kind", ["business_licence", "id_card_front"])
def test_every_way_is_used_and_changes_only_its_own_place(pages, kind):
    page, donor = pages[kind]
    ways, lengths = set(), set()
    for seed in range(160):
        copy, edits = forged(page, donor, seed)
        changed = np.argwhere((copy.pixels != page.pixels).any(2))
        assert bool(len(changed)) == bool(edits)
        for edit in edits:
            left, top, right, bottom = edit.strip.grown(0.7, 0.45).box
            assert (changed >= (top, left)).all() and (changed < (bottom, right)).all()
            ways.add(edit.way)
            lengths.add(len(edit.old))
    assert ways == {"retype", "copy", "splice", "erase", "retexture", "picture"}
    assert 1 in lengths and max(lengths) > 10


def test_filling_retypes_every_value_and_nothing_else(pages):
    page, donor = pages["business_licence"]
    copy = page._replace(pixels=page.pixels.copy())
    (forger := PracticeEditor(copy, donor, np.random.default_rng(0))).fill()
    fields = [number for number, each in enumerate(page.segments) if each.field]
    assert [each.segment for each in forger.edits] == fields
    changed = (copy.pixels != page.pixels).any(2)
    for edit in forger.edits:
        left, top, right, bottom = edit.strip.box
        assert changed[top:bottom, left:right].any()
    for edit in forger.edits:
        left, top, right, bottom = edit.strip.grown(0.7, 0.45).box
        changed[max(0, top) : bottom, max(0, left) : right] = False
    assert not changed.any()


def test_a_line_is_read_shorter_when_its_end_is_erased(pages):
    page, donor = pages["business_licence"]
    index = next(number for number, each in enumerate(page.segments) if each.field == "name")
    before, shortened = page.segments[index], 0
    for seed in range(150):
        copy = page._replace(pixels=page.pixels.copy())
        (forger := PracticeEditor(copy, donor, np.random.default_rng(seed))).edit(index)
        if (after := forger.segments[index]).strip != before.strip:
            assert forger.edits[0].way == "erase" and after.strip.width < before.strip.width
            assert before.text.startswith(after.text.strip()) and after.text != before.text
            assert len(after.positions) == len(after.text) and max(after.positions) < 1
            shortened += 1
    assert shortened


@pytest.mark.parametrize("character", "公仝鑫7")
def test_every_typeface_draws_common_and_rare_characters(character):
    for typeface in TYPEFACES:
        drawn = glyph(character, typeface)
        # A font draws the same empty box for every character that it lacks.
        assert drawn.any() and not np.array_equal(drawn, glyph("犇", typeface))


def test_an_exercise_depends_on_its_seed_alone_and_leaves_the_page_as_it_was(pages):
    page, donor = pages["business_licence"]
    before = page.pixels.copy()
    first, again, other = (
        make_sample(page, donor, np.random.default_rng(seed), edits=3, columns=320, vary=False)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first.detector_input.pixels, again.detector_input.pixels)
    assert not np.array_equal(first.detector_input.pixels, other.detector_input.pixels)
    assert set(first.marks) >= {UNTOUCHED, 0, 1, 2} and np.array_equal(page.pixels, before)


def test_a_copied_word_is_the_likest_twin_after_compression(pages):
    page = pages["business_licence"][0]
    name = next(each for each in page.segments if each.field == "name")
    left, top, right, bottom = name.strip.part(0.05, 0.3).box
    pixels, shift = page.pixels.copy(), round(name.strip.width / 2)
    pixels[top:bottom, left + shift : right + shift] = pixels[top:bottom, left:right]
    detector_input, line_strip = detector_input_of(
        page._replace(pixels=compressed(pixels, 90, np.random.default_rng(0)))
    )
    spot = line_strip.centres[detector_input.columns[:, 1 - COPY_MOVE_FEATURES].argmin()]
    assert top < spot.imag < bottom and any(left < spot.real - each < right for each in (0, shift))


def test_an_edit_wipes_out_the_ghost_of_an_earlier_compression(pages):
    rng = np.random.default_rng(0)
    fresh = pages["business_licence"][0].pixels[3:, 3:]
    saved = compressed(fresh, 70, rng)
    saved[:, 400:] = fresh[:, 400:]
    light = grey(compressed(saved, 97, rng))
    y, x = np.indices(light.shape)[:, ::8, ::8]
    scores, _ = jpeg_ghosts(light, x + 1j * y)
    assert np.percentile(scores[x >= 400], 90) > 3 * np.percentile(scores[x < 400], 90) > -1


strips = st.builds(
    Strip, *[st.floats(-20, 140)] * 2, st.floats(1, 400), st.floats(1, 150), st.floats(-0.6, 0.6)
)
segments = st.builds(
    lambda strip, role, text: Segment(
        strip,
        role,
        text,
        tuple(np.linspace(0.1, 0.9, len(text))),
        "name" * (role == Role.KEY_FIELD),
    ),
    strips,
    st.sampled_from(Role),
    st.text("12公司A", max_size=6),
)


@settings(max_examples=80)
@given(
    st.lists(segments, min_size=1, max_size=4),
    st.tuples(*[st.integers(1, 120)] * 2),
    st.sampled_from([1, 256]),
    st.integers(0, 99),
)
def test_any_page_gives_finite_traces(found, size, levels, seed):
    rng = np.random.default_rng(seed)
    page = Crop.of(rng.integers(levels, size=(*size, 3), dtype=np.uint8), found)
    for detector_input in (
        detector_input_of(page)[0],
        make_sample(
            page, page, rng, edits=3, columns=64, vary=bool(seed % 2), filled=seed < 20
        ).detector_input,
    ):
        assert np.isfinite(detector_input.columns).all()
        assert detector_input.pixels.shape[1] == 8 * len(detector_input.columns) > 0
