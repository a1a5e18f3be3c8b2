"""Dividing a page that shows several documents, each of which may be any way up."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kanhe.documents.geometry import Box, Strip, enclosing, overlap
from kanhe.documents.reading.page_text import PageText

Headings = Mapping[str, Sequence[re.Pattern[str]]]
"""By kind of document, the labels that each one prints once."""

_LEAST_HEADINGS, _MOST_TURNED = 2, 16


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


def document_regions(page_text: PageText, headings: Headings) -> list[Box]:
    """A region for each document that the page seems to show. Neighbours may overlap."""
    found = [
        each for line in page_text.skimmed for each in _matches(line.strip, line.text, 0, headings)
    ]
    found += _turned_headings(page_text, found, headings)
    height, width = page_text.pixels.shape[:2]
    boxes = [line.strip.box for line in page_text.lines]
    return list(_divided((0, 0, width, height), found, boxes))


def _matches(strip: Strip, text: str, turns: int, headings: Headings) -> Iterator[_Heading]:
    for kind, patterns in headings.items():
        for number, pattern in enumerate(patterns):
            if pattern.search(text):
                yield _Heading(strip.box, strip.height, (kind, turns), number)


def _turned_headings(
    page_text: PageText, upright: Sequence[_Heading], headings: Headings
) -> Iterator[_Heading]:
    """Read in the other directions what is illegible, and clear of the upright documents."""
    left, top, right, bottom = enclosing(each.box for each in upright) if upright else (0, 0, 0, 0)
    margin = round(0.1 * max(right - left, bottom - top))
    known = (left - margin, top - margin, right + margin, bottom + margin)
    tall = [each for each in page_text.strips if each.height > 1.5 * each.width]
    wide = [
        line.strip
        for line in page_text.skimmed
        if line.strip.width > 1.5 * line.height
        and sum(each.confidence > 0.9 and not each.character.isascii() for each in line.glyphs)
        < 0.7 * len(line.glyphs)
    ]
    for strips, directions in ((wide, (2,)), (tall, (1, 3))):
        apart = [each for each in strips if not overlap(each.box, known)]
        if sum(max(each[2:4]) > 3 * min(each[2:4]) for each in apart) < 2:
            continue
        for strip, turns in itertools.product(
            sorted(apart, key=lambda each: -min(each[2:4]))[:_MOST_TURNED], directions
        ):
            turned = strip.turned(turns)
            yield from _matches(turned, page_text.line_at(turned).text, turns, headings)


def _divided(region: Box, headings: Sequence[_Heading], boxes: Sequence[Box]) -> Iterator[Box]:
    """Cut the region in two where that explains the most headings, and then each half."""
    cuts = list(_cuts(headings))
    if not cuts:
        yield region
        return
    _, axis, start, end, before, after = max(
        cuts, key=lambda cut: (cut.explained, cut.end - cut.start)
    )
    start, end = _widest_gap(
        start, end, [(each[axis], each[axis + 2]) for each in boxes if overlap(each, region) > 0.5]
    )
    # Each side gets enough of the gap for an emblem above its title.
    reach = [
        min(end - start, max((end - start) / 2, 4 * max(each.height for each in side)))
        for side in (before, after)
    ]
    for side, edge, place in ((before, start + reach[0], axis + 2), (after, end - reach[1], axis)):
        left, top, right, bottom = (
            round(edge) if n == place else each for n, each in enumerate(region)
        )
        yield from _divided((left, top, right, bottom), side, boxes)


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
