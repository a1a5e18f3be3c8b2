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


class Division(NamedTuple):
    regions: list[Box]
    """One for each document whose headings were read. Neighbours may overlap."""
    guesses: list[tuple[Box, Box]]
    """The rest of the area, and a side of it whose text is too small or too turned to be read."""


def divide(page_text: PageText, area: Box, headings: Headings) -> Division:
    found = [
        each for line in page_text.skimmed for each in _matches(line.strip, line.text, 0, headings)
    ]
    unread = _unread_strips(page_text, found)
    found += _turned_headings(page_text, unread, headings)
    boxes = [line.strip.box for line in page_text.lines]
    return Division(list(_divided(area, found, boxes)), list(_guesses(area, found, unread)))


def _guesses(
    area: Box, headings: Sequence[_Heading], unread: Sequence[Strip]
) -> Iterator[tuple[Box, Box]]:
    upright = [each for each in headings if not each.kind[1]]
    if _explained(upright) < _LEAST_HEADINGS:
        return
    known = enclosing(each.box for each in upright)
    long = [each.box for each in unread if _is_long(each)]
    for edge in range(4):  # Left, top, right, bottom.
        sign, facing = (-1 if edge < 2 else 1), (edge + 2) % 4
        beyond = [each for each in long if sign * each[facing] > sign * known[edge]]
        if len(beyond) < _LEAST_UNREAD:
            continue
        text = enclosing(beyond)
        depth, gap = abs(text[edge] - text[facing]), abs(text[facing] - known[edge])
        if depth > 0.12 * abs(known[edge] - known[facing]):  # A footer is thinner.
            yield (
                _moved(area, edge, text[facing]),
                _moved(area, facing, text[facing] - sign * gap // 2),
            )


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
    for line in page_text.skimmed:
        chinese = sum(
            each.confidence > 0.9 and not each.character.isascii() for each in line.glyphs
        )
        if line.strip.width > 1.5 * line.height and chinese < 0.7 * len(line.glyphs):
            strips.append(line.strip)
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
    yield from _divided(_moved(region, axis + 2, start + reach[0]), before, boxes)
    yield from _divided(_moved(region, axis, end - reach[1]), after, boxes)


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
