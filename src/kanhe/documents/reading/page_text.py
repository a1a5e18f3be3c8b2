"""The text on an upright page: its lines, read on demand, and their relative positions."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, cut, enclosing
from kanhe.documents.ocr.recognition import Glyph, read, text_of
from kanhe.documents.ocr.views import darkness
from kanhe.documents.values.marks import NOTICE, RESTRICTED, SPECIMEN, is_mark

FULL_ROW = 7
"""Nothing shorter than this many line heights wraps."""
_WATERMARK_TILT = math.radians(14)
# A fast first reading squeezes each line. That is enough for Chinese, but digits may merge, so they
# are read again.
_SKIM_STRETCH = 0.58


def tidy(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Half-width forms, and no spaces: labels and short names are printed with gaps."""
    return [
        glyph._replace(character=character)
        for glyph in glyphs
        for character in unicodedata.normalize("NFKC", glyph.character)
        if not character.isspace()
    ]


def label(*spellings: str) -> re.Pattern[str]:
    """Matches any of `spellings`. One of four or more characters may have one misread or lost."""
    patterns = list(map(re.escape, spellings))
    for word in (each for each in spellings if len(each) >= 4):
        ends = [(re.escape(word[:i]), re.escape(word[i + 1 :])) for i in range(len(word))]
        patterns += [f"{head}[^0-9]?{tail}" for head, tail in ends[1:-1]]
        patterns += [ends[0][1], rf"{ends[-1][0]}(?:[^0-9〇一二](?=[0-9〇一二]|$)|(?=[0-9]|$))"]
    return re.compile(f"(?:{'|'.join(patterns)}):?")


class Line:
    def __init__(self, pixels: Pixels, strip: Strip, page_frame: Strip) -> None:
        self.pixels, self.strip, self.height = pixels, strip, strip.height
        centre, self.middle = page_frame.locate(strip.x, strip.y)
        self.left, self.right = centre - strip.width / 2, centre + strip.width / 2

    @cached_property
    def glyphs(self) -> list[Glyph]:
        return tidy(read(cut(self.pixels, self.strip), _SKIM_STRETCH))

    @cached_property
    def text(self) -> str:
        return text_of(self.glyphs)

    @property
    def is_read(self) -> bool:
        return "glyphs" in vars(self)

    def span(self, start: int = 0, end: int | None = None) -> "Span":
        return Span(self, start, len(self.text) if end is None else end)

    def whole(self) -> "Span":
        """All of the line, without reading it yet."""
        return Span(self, 0, sys.maxsize)


class Span(NamedTuple):
    """Some consecutive characters of a line."""

    line: Line
    start: int
    end: int

    @property
    def glyphs(self) -> list[Glyph]:
        return self.line.glyphs[self.start : self.end]

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.end]

    @property
    def strip(self) -> Strip:
        if not (self.start or self.line.is_read):
            return self.line.strip
        glyphs, strip = self.line.glyphs, self.line.strip
        half = 0.42 * strip.height / strip.width  # Half the width of a Chinese character.

        def boundary(index: int) -> float:
            before, after = glyphs[index - 1], glyphs[index]
            if before.character.isascii() == after.character.isascii():
                return (before.position + after.position) / 2
            wide_first = after.character.isascii()
            edge = before.position + half if wide_first else after.position - half
            return min(max(edge, before.position), after.position)

        start = boundary(self.start) if 0 < self.start < len(glyphs) else 0.0
        return strip.part(start, boundary(self.end) if 0 < self.end < len(glyphs) else 1.0)


class Passage(tuple[Span, ...]):
    """A value, which may be printed or detected in several pieces."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self)

    @property
    def box(self) -> Box:
        return enclosing(span.strip.box for span in self)

    @property
    def strips(self) -> tuple[Strip, ...]:
        return tuple(Strip(*map(float, span.strip)) for span in self)


class PageText:
    """The lines of text on a page. A kind of document reads its fields from this."""

    def __init__(self, pixels: Pixels, strips: Sequence[Strip]) -> None:
        self.pixels, self.strips = pixels, strips
        self.angle = _prevailing_angle(strips)
        self.frame = Strip(0, 0, 0, 0, self.angle)
        """Turns the `left`, `right` and `middle` of lines into places on the page."""
        level, slanted = [], []
        for strip in strips:
            if abs(strip.angle - self.angle) >= _WATERMARK_TILT and strip.width > strip.height:
                slanted.append(strip)
            if strip.width < 2.5 * strip.height:  # Too short to show its own angle.
                level.append(strip._replace(angle=self.angle))
            elif abs(strip.angle - self.angle) < _WATERMARK_TILT:
                level.append(strip)
        self.lines = sorted(map(self.line_at, level), key=lambda each: each.middle)
        self.slanted = list(map(self.line_at, slanted))
        """Watermarks and stamps, in which no field is looked for."""
        self.skimmed: list[Line] = []
        """The lines in which labels are looked for."""
        self._leads: dict[Line, str] = {}

    def line_at(self, strip: Strip) -> Line:
        return Line(self.pixels, strip, self.frame)

    def find(self, pattern: re.Pattern[str]) -> Iterator[Span]:
        """Each match, from the top down. Of a label that is split, it gives the last piece."""
        for line in self.skimmed:
            lead = self._lead(line)
            found = pattern.search(lead + line.text) if lead else None
            if found and found.start() < len(lead) < found.end():
                yield line.span(0, found.end() - len(lead))
            elif (found := pattern.search(line.text)) and not (
                found.start() > 1 and NOTICE.search(line.text)
            ):
                continues = found.end() == len(line.text) <= 4 and self._goes_on(line, pattern)
                yield from () if continues else [line.span(*found.span())]

    def has(self, pattern: re.Pattern[str]) -> bool:
        return any(self.find(pattern))

    @cached_property
    def usual_height(self) -> float:
        long = [line.height for line in self.lines if line.strip.width > 2.5 * line.height]
        return float(np.median(long or [line.height for line in self.lines] or [20]))

    def _lead(self, line: Line) -> str:
        """The few characters just left of `line`. Labels have gaps, and are found in pieces."""
        if line not in self._leads:
            pieces = (
                each
                for each in reversed(self.lines)
                if each.strip.width < 6 * each.height
                and each.right < line.left + line.height
                and abs(each.middle - line.middle) < 0.5 * min(each.height, line.height)
                and line.left - each.right < 5 * each.height
            )
            left = max(pieces, key=lambda each: each.right, default=None)
            short = left and left.left < line.left and len(left.text) <= 4
            self._leads[line] = (self._lead(left) + left.text)[-6:] if left and short else ""
        return self._leads[line]

    def _goes_on(self, line: Line, pattern: re.Pattern[str]) -> bool:
        """Whether the next piece holds the end of the label that begins in `line`."""
        return any(
            (found := pattern.search(self._lead(other) + other.text))
            and found.start() < len(self._lead(other)) < found.end()
            for other in self.beside(line, gap=5, drift=0.5)[:1]
            if other in self.skimmed
        )

    def values(
        self, heading: re.Pattern[str], labels: re.Pattern[str], unseen_width: float = 0
    ) -> Iterator[Passage]:
        """The passages to the right of `heading`, likeliest first. Each ends at any of `labels`.

        Last comes a reading of the next `unseen_width` line heights, even if no text was detected
        there.
        """
        for found in self.find(heading):
            if found.end < len(found.line.text):
                yield self.run_on(found.line.span(found.end), labels)
            for neighbour in self.beside(found.line, gap=7)[:2]:
                if neighbour.text and not (labels.match(neighbour.text) or is_mark(neighbour.text)):
                    yield self.run_on(neighbour.span(), labels)
            if unseen_width:  # Detection loses text under a watermark that can still be read.
                label = found.strip._replace(angle=self.angle)
                height = min(label.height, float(np.median([each.height for each in self.lines])))
                centre = label.at((label.width + unseen_width * height) / 2)
                strip = Strip(*centre, unseen_width * height, height, self.angle)
                if len((line := self.line_at(strip)).text) > 1:
                    yield Passage([line.span()])

    def run_on(self, span: Span, labels: re.Pattern[str]) -> Passage:
        """`span`, and the pieces that continue it to the right."""
        spans: list[Span] = []
        while True:
            if stop := labels.search(span.line.text, span.start + (not spans)):
                ended = span._replace(end=stop.start())
                return Passage([*spans, ended] if ended.text else spans)
            spans += [span] if span.text else []
            following = [
                each
                for each in self.beside(span.line, gap=1.6, drift=0.45)
                if each.height < 1.45 * span.line.height and not is_mark(each.text)
            ]
            if not following:
                return Passage(spans)
            span = following[0].span()

    def beside(self, line: Line, *, gap: float, drift: float = 0.95) -> list[Line]:
        """The lines to the right of `line`, nearest first. Distances are in line heights."""
        found = []
        for other in self.lines:
            height = max(min(line.height, other.height), 0.7 * line.height)
            space = (other.left - line.right) / height
            if -1.2 < space < gap and other.left > line.left and other.right > line.right:
                # Under perspective each row has its own slope, which the longer line shows best.
                ends = (line.strip.at(line.strip.width / 2), other.strip.at(-other.strip.width / 2))
                frame = max(line.strip, other.strip, key=lambda strip: strip.width)
                offset = abs(frame.locate(*ends[0])[1] - frame.locate(*ends[1])[1]) / height
                if offset < drift and other.height < 2.2 * line.height:
                    found.append((offset + 0.1 * max(space, 0), other))
        return [other for _, other in sorted(found, key=lambda pair: pair[0])]

    def is_mark(self, line: Line) -> bool:
        """Whether `line` is a watermark or a stamp. A wrapped scope may end in 模板 or 测试."""
        ordinary = SPECIMEN.search(line.text) or RESTRICTED.search(line.text)
        return is_mark(line.text) and not (ordinary and self._is_wrapped(line))

    def _is_wrapped(self, line: Line) -> bool:
        """Whether `line` goes on from a full row above it, in the same size and the same ink."""
        return any(
            above.strip.width > FULL_ROW * above.height
            and 0.7 < line.height / above.height < 1.3
            and above.left - line.height < line.left < above.left + 7 * line.height
            and 0.8 * darkness(self.pixels, above.strip) < darkness(self.pixels, line.strip)
            and not is_mark(above.text)
            for above in self.stacked(line.strip, -1, reach=1.45)
        )

    def stacked(self, strip: Strip, direction: int, *, reach: float = 1.5) -> list[Line]:
        """The lines just below (1) or above (-1) `strip` that overlap it, nearest first."""
        found = []
        for other in self.lines:
            along, across = strip.locate(other.strip.x, other.strip.y)
            distance = direction * across / max(strip.height, other.height)
            if 0.45 < distance < reach and abs(along) < (strip.width + other.strip.width) / 2:
                found.append((distance, other))
        return [other for _, other in sorted(found, key=lambda pair: pair[0])]


def _prevailing_angle(strips: Sequence[Strip]) -> float:
    """The tilt of the text: the weighted mean of the heaviest group of similar line angles."""
    long = [strip for strip in strips if strip.width > 3 * strip.height]
    if not long:
        return 0.0
    angles = np.array([strip.angle for strip in long])
    # Watermarks run at a slant, and can outweigh the text, so level text is favoured.
    weights = np.array([min(strip.width / strip.height, 8) for strip in long])
    weights *= np.where(np.abs(angles) < _WATERMARK_TILT, 3, 1)
    near = np.abs(angles[:, None] - angles) < math.radians(4)
    cluster = near[(near @ weights).argmax()]
    return float(np.average(angles[cluster], weights=weights[cluster]))
