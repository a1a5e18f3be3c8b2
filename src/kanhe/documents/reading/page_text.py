"""The text on an upright page: its lines, read on demand, and their relative positions."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, cut, enclosing
from kanhe.documents.ocr.recognition import Glyph, read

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
    patterns = list(spellings)
    for word in spellings:
        if len(word) >= 4:
            patterns += [f"{word[:i]}[^0-9]?{word[i + 1 :]}" for i in range(1, len(word) - 1)]
            patterns += [word[1:], rf"{word[:-1]}(?:[^0-9〇一二](?=[0-9〇一二]|$)|(?=[0-9]|$))"]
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
        return "".join(glyph.character for glyph in self.glyphs)

    @property
    def is_read(self) -> bool:
        return "glyphs" in vars(self)

    def span(self, start: int = 0, end: int | None = None) -> "Span":
        return Span(self, start, len(self.text) if end is None else end)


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


class PageText:
    def __init__(self, pixels: Pixels, strips: Sequence[Strip]) -> None:
        self.pixels, self.strips = pixels, strips
        self.angle = _prevailing_angle(strips)
        frame = Strip(0, 0, 0, 0, self.angle)
        level = []
        for strip in strips:
            if strip.width < 2.5 * strip.height:  # Too short to show its own angle.
                level.append(strip._replace(angle=self.angle))
            elif abs(strip.angle - self.angle) < _WATERMARK_TILT:
                level.append(strip)
        self.lines = sorted(
            (Line(pixels, each, frame) for each in level), key=lambda each: each.middle
        )
        self.skimmed: list[Line] = []
        """The lines in which labels are looked for."""

    def find(self, pattern: re.Pattern[str]) -> Iterator[Span]:
        for line in self.skimmed:
            if found := pattern.search(line.text):
                yield line.span(*found.span())

    def has(self, pattern: re.Pattern[str]) -> bool:
        return any(self.find(pattern))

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
                if neighbour.text and not labels.match(neighbour.text):
                    yield self.run_on(neighbour.span(), labels)
            if unseen_width:  # Detection loses text under a watermark that can still be read.
                label = found.strip._replace(angle=self.angle)
                height = min(label.height, float(np.median([each.height for each in self.lines])))
                centre = label.at((label.width + unseen_width * height) / 2)
                strip = Strip(*centre, unseen_width * height, height, self.angle)
                line = Line(self.pixels, strip, Strip(0, 0, 0, 0, self.angle))
                if len(line.text) > 1:
                    yield Passage([line.span()])

    def run_on(self, span: Span, labels: re.Pattern[str]) -> Passage:
        """`span`, and the pieces that continue it to the right."""
        spans: list[Span] = []
        while True:
            if stop := labels.search(span.line.text, span.start + (not spans)):
                ended = span._replace(end=stop.start())
                return Passage([*spans, ended] if ended.text else spans)
            spans += [span] if span.text else []
            if not (following := self.beside(span.line, gap=1.6, drift=0.45)):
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
