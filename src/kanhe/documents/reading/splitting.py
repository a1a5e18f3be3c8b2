"""Dividing a page that shows several documents, each of which may be any way up."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, enclosing, grey, overlap, resized
from kanhe.documents.ocr.detection import detect
from kanhe.documents.reading.page_text import Line, PageText

Headings = Mapping[str, Sequence[re.Pattern[str]]]
"""By kind of document, the labels that each one prints once."""

_LEAST_HEADINGS, _LEAST_UNREAD, _MOST_TURNED = 2, 3, 16


class _Heading(NamedTuple):
    box: Box
    height: float
    kind: tuple[str, int]
    """With the quarter turns at which it was read."""
    number: int


class _Cut(NamedTuple):
    explained: int
    axis: int
    start: int
    end: int
    before: list[_Heading]
    after: list[_Heading]


def divisions(page_text: PageText, area: Box, headings: Headings) -> Iterator[tuple[Box, ...]]:
    """The ways in which the area may be divided into documents, the likeliest first.

    The regions of one way may overlap. The region that is least likely to show a document is first.
    """
    found = [
        each for line in page_text.skimmed for each in _matches(line.strip, line.text, 0, headings)
    ]
    main = _main_document(found)
    found += _turned_headings(page_text, _unread_strips(page_text, main), headings)
    if cuts := list(_cuts(found)):
        best = max(cuts, key=lambda cut: (cut.explained, cut.end - cut.start))
        yield _halves(area, best, [line.strip.box for line in page_text.lines])
    yield from _unread_sides(page_text, area, main)
    yield from _without_the_rest(area, found)


def _main_document(headings: Sequence[_Heading]) -> list[_Heading]:
    """Of each heading that is repeated, the one that is nearest to the middle of them all."""
    if not headings:
        return []
    middle = np.median([each.box for each in headings], 0)
    nearest_last = sorted(headings, key=lambda each: -np.abs(each.box - middle).sum())
    return list({(each.kind, each.number): each for each in nearest_last}.values())


def _without_the_rest(area: Box, headings: Sequence[_Heading]) -> Iterator[tuple[Box]]:
    """The part of a long screenshot with the document. The text around it may have labels too."""
    ordered, most = sorted(headings, key=lambda each: each.box[1]), _explained(headings)
    if most < _LEAST_HEADINGS or area[3] - area[1] < 2 * (area[2] - area[0]):
        return
    spans = itertools.combinations(range(len(ordered) + 1), 2)
    start, end = min(
        ((start, end) for start, end in spans if _explained(ordered[start:end]) == most),
        key=lambda span: ordered[span[1] - 1].box[3] - ordered[span[0]].box[1],
    )
    top, bottom = ordered[start].box[1], ordered[end - 1].box[3]
    reach = round(0.45 * max(bottom - top, area[2] - area[0]))
    top = max([area[1], top - reach, *(each.box[3] for each in ordered[:start])])
    bottom = min([area[3], bottom + reach, *(each.box[1] for each in ordered[end:])])
    if 0 < bottom - top < 0.7 * (area[3] - area[1]):
        yield (_moved(_moved(area, 1, top), 3, bottom),)


def _unread_sides(
    page_text: PageText, area: Box, main: Sequence[_Heading]
) -> Iterator[tuple[Box, Box]]:
    """Text beside the main document that only a closer look detects, and the rest of the area."""
    if _explained(main) < _LEAST_HEADINGS:
        return
    known = enclosing(each.box for each in main)
    size = max(known[2] - known[0], known[3] - known[1])
    read = [line.strip.box for line in page_text.skimmed if _is_legible(line)]
    for edge in range(4):  # Left, top, right, bottom.
        sign, facing = (-1 if edge < 2 else 1), (edge + 2) % 4
        side = _moved(area, facing, known[edge] + sign * 0.12 * size)
        if sign * (side[edge] - side[facing]) < 0.27 * size or not _has_fine_print(
            page_text.pixels, side, size
        ):
            continue
        strips = [each.box for each in detect(page_text.pixels, side) if _is_long(each)]
        new = [each for each in strips if not any(overlap(each, box) > 0.3 for box in read)]
        if len(new) >= _LEAST_UNREAD:
            left, top, right, bottom = text = enclosing(new)
            reach = round(0.4 * max(right - left, bottom - top))
            around = (
                max(side[0], left - reach),
                max(side[1], top - reach),
                min(side[2], right + reach),
                min(side[3], bottom + reach),
            )
            yield around, _moved(area, edge, text[facing])


def _has_fine_print(pixels: Pixels, region: Box, size: int) -> bool:
    """Whether some part of the region has many thin dark strokes. A desk seldom has."""
    left, top, right, bottom = region
    shape = (max(1, round(each * 600 / size)) for each in (right - left, bottom - top))
    light = grey(resized(pixels[top:bottom, left:right], *shape))
    strokes = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8)) > 30
    return bool(
        cv2.blur(strokes.astype(np.float32), (60, 60), borderType=cv2.BORDER_CONSTANT).max() > 0.06
    )


def _is_legible(line: Line) -> bool:
    glyphs = line.glyphs if line.is_read else []
    return sum(
        each.confidence > 0.9 and not each.character.isascii() for each in glyphs
    ) > 0.7 * len(glyphs)


def _moved(box: Box, edge: int, place: float) -> Box:
    left, top, right, bottom = (round(place) if n == edge else each for n, each in enumerate(box))
    return left, top, right, bottom


def _is_long(strip: Strip) -> bool:
    return max(strip.width, strip.height) > 3 * min(strip.width, strip.height)


def _matches(strip: Strip, text: str, turns: int, headings: Headings) -> Iterator[_Heading]:
    for kind, patterns in headings.items():
        for number, pattern in enumerate(patterns):
            if pattern.search(text):
                yield _Heading(strip.box, strip.height, (kind, turns), number)


def _unread_strips(page_text: PageText, upright: Sequence[_Heading]) -> list[Strip]:
    """The text that is sideways or illegible, and clear of the upright documents."""
    left, top, right, bottom = enclosing(each.box for each in upright) if upright else (0, 0, 0, 0)
    margin = round(0.1 * max(right - left, bottom - top))
    known = (left - margin, top - margin, right + margin, bottom + margin)
    strips = [each for each in page_text.strips if each.height > 1.5 * each.width]
    wide = (line for line in page_text.lines if line.strip.width > 1.5 * line.height)
    strips += [line.strip for line in wide if not _is_legible(line)]
    return [each for each in strips if not overlap(each.box, known)]


def _turned_headings(
    page_text: PageText, unread: Sequence[Strip], headings: Headings
) -> Iterator[_Heading]:
    for sideways, directions in ((False, (2,)), (True, (1, 3))):
        strips = [each for each in unread if (each.height > each.width) == sideways]
        if sum(map(_is_long, strips)) < 2:
            continue
        largest = sorted(strips, key=lambda each: -min(each.width, each.height))[:_MOST_TURNED]
        for strip, turns in itertools.product(largest, directions):
            turned = strip.turned(turns)
            yield from _matches(turned, page_text.line_at(turned).text, turns, headings)


def _halves(region: Box, cut: _Cut, boxes: Sequence[Box]) -> tuple[Box, Box]:
    _, axis, start, end, before, after = cut
    start, end = _widest_gap(
        start, end, [(each[axis], each[axis + 2]) for each in boxes if overlap(each, region) > 0.5]
    )
    # Each side gets enough of the gap for an emblem above its title.
    reach = [
        min(end - start, max((end - start) / 2, 4 * max(each.height for each in side)))
        for side in (before, after)
    ]
    return _moved(region, axis + 2, start + reach[0]), _moved(region, axis, end - reach[1])


def _cuts(headings: Sequence[_Heading]) -> Iterator[_Cut]:
    """The straight cuts whose two sides explain clearly more headings than one document could."""
    least = _explained(headings) + _LEAST_HEADINGS
    for axis in (0, 1):
        ordered = sorted(headings, key=lambda each: each.box[axis] + each.box[axis + 2])
        for before, after in ((ordered[:n], ordered[n:]) for n in range(1, len(ordered))):
            start, end = (
                max(each.box[axis + 2] for each in before),
                min(each.box[axis] for each in after),
            )
            counts = _explained(before), _explained(after)
            if end > start and min(counts) >= _LEAST_HEADINGS and sum(counts) >= least:
                yield _Cut(sum(counts), axis, start, end, before, after)


def _explained(headings: Sequence[_Heading]) -> int:
    """The most of these headings that one document could have."""
    numbers = defaultdict(set)
    for each in headings:
        numbers[each.kind].add(each.number)
    return max(map(len, numbers.values()), default=0)


def _widest_gap(start: int, end: int, spans: Sequence[tuple[int, int]]) -> tuple[int, int]:
    gaps, reached = [((start + end) // 2, (start + end) // 2)], start
    for begin, finish in sorted([*spans, (end, end)]):
        if reached < begin <= end:
            gaps.append((reached, begin))
        reached = max(reached, finish)
    return max(gaps, key=lambda gap: gap[1] - gap[0])
