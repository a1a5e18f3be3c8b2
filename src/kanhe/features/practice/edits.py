"""Choosing what to change on a page, and what to put in its place."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip
from kanhe.features.practice import tampering
from kanhe.features.practice.fonts import TYPEFACES, Typeface, traced, typed
from kanhe.features.practice.print_style import CharacterCell, PrintStyle, cells_of, sharpness
from kanhe.features.practice.retouching import Retoucher
from kanhe.features.visual.crop import Crop
from kanhe.features.visual.segments import PICTURES, Segment

_WAYS = {"retype": 0.5, "copy": 0.19, "splice": 0.22, "erase": 0.05, "retexture": 0.04}


class Edit(NamedTuple):
    way: str
    segment: int
    strip: Strip
    source: Strip | None = None
    """Where on the same page it was copied from."""
    old: str = ""
    new: str = ""


class _Run(NamedTuple):
    """Consecutive characters of a segment."""

    segment: Segment
    cells: Sequence[CharacterCell]

    @property
    def strip(self) -> Strip:
        first, last = self.cells[0], self.cells[-1]
        return self.segment.strip.part(first.start, max(first.end, last.end))

    @property
    def text(self) -> str:
        return "".join(each.character for each in self.cells)


class _Text:
    """A page's characters, found when first asked for."""

    def __init__(self, page: Crop) -> None:
        self.page = page
        self._cells: dict[Segment, list[CharacterCell]] = {}

    def cells(self, segment: Segment) -> list[CharacterCell]:
        if segment not in self._cells:
            self._cells[segment] = cells_of(self.page.pixels, segment)
        return self._cells[segment]

    def like(self, old: _Run, rng: Generator) -> _Run | None:
        """A random run that could replace `old`: as many characters, ASCII in the same positions.

        Lines with the same field or role are preferred.
        """
        own, wanted = old
        lines = [each for each in self.page.segments if each.role not in PICTURES]
        odds = [
            0.2 + 4 * (each.role == own.role) + 12 * (each == own or each.field == own.field != "")
            for each in lines
        ]
        scripts, count = _scripts(wanted), len(wanted)
        # Up to four lines, sampled without replacement in proportion to `odds`.
        for index in np.argsort(rng.exponential(size=len(lines)) / odds)[:4]:
            cells = self.cells(line := lines[index])
            theirs, apart = _scripts(cells), line != own
            starts = [
                start
                for start in range(len(cells))
                if theirs.startswith(scripts, start)
                and (apart or not set(cells[start : start + count]) & set(wanted))
            ]
            if starts:
                return _Run(line, cells[(start := rng.choice(starts)) : start + count])
        return None


class PracticeEditor:
    """Edits `page` in place. `donor` is another document, to take pieces from."""

    def __init__(
        self, page: Crop, donor: Crop, rng: Generator, typefaces: Sequence[Typeface] = TYPEFACES
    ) -> None:
        self._page, self._rng, self._typefaces = page, rng, typefaces
        self._own, self._donor = _Text(page), _Text(donor)
        self._texts: dict[int, str] = {}
        self._ends: dict[int, float] = {}
        self.edits: list[Edit] = []

    def edit(self, index: int) -> None:
        """Edit the segment at `index`. Nothing happens if the chosen part is unsuitable."""
        segment, rng = self._page.segments[index], self._rng
        if segment.role in PICTURES:
            if not self._overlaps_an_edit(segment.strip):
                place = tampering.swap_picture(self._page, segment, self._donor.page, rng)
                self.edits.append(Edit("picture", index, place))
            return
        if not (cells := self._own.cells(segment)):
            return
        way = str(rng.choice(list(_WAYS), p=list(_WAYS.values())))
        counts = [1, int(rng.integers(2, 5)), int(rng.integers(4, 10)), len(cells)]
        odds = [0.35, 0.57, 0.08, 0] if way in ("copy", "erase") else [0.17, 0.48, 0.15, 0.2]
        # A line that is erased whole is not detected, so the detector would never see it.
        if not (count := min(len(cells) - (way == "erase"), rng.choice(counts, p=odds))):
            return
        last = len(cells) - count
        start = last if way == "erase" and rng.random() < 0.6 else rng.integers(last + 1)
        chosen = cells[start : start + count]
        if made := self._replace(way, index, _Run(segment, chosen)):
            self.edits.append(made)
            if way == "erase" and start == last and segment.value[1] > 0.95:
                self._ends[index] = min(1, chosen[0].start + 0.2 / count * (1 - chosen[0].start))
            if segment.text:
                text = list(self._texts.get(index, segment.text))
                for cell, character in zip(chosen, made.new, strict=False):
                    text[cell.place] = character
                self._texts[index] = "".join(text)

    def fill(self) -> None:
        """Type every value again in one style, as if on to the picture of a blank form."""
        pixels, seed = self._page.pixels, self._rng.integers(2**32)
        for index, segment in enumerate(self._page.segments):
            if not (segment.field and (cells := self._own.cells(segment))):
                continue
            old, rng = _Run(segment, cells), np.random.default_rng(seed)
            if not (style := PrintStyle(pixels, old.strip)).blank:
                cover = typed(old.text, np.random.default_rng(seed), self._typefaces)
                tampering.type_plainly(
                    retoucher := Retoucher(pixels, old.strip, rng),
                    style,
                    cover,
                    np.random.default_rng(seed),
                )
                retoucher.finish()
                self.edits.append(Edit("retype", index, old.strip, None, old.text, old.text))

    @property
    def segments(self) -> list[Segment]:
        """The segments, as they would be read after the edits."""
        return [
            _up_to(each._replace(text=self._texts.get(index, each.text)), self._ends.get(index, 1))
            for index, each in enumerate(self._page.segments)
        ]

    def _replace(self, way: str, index: int, old: _Run) -> Edit | None:
        pixels, rng, target = self._page.pixels, self._rng, old.strip
        if self._overlaps_an_edit(target) or (style := PrintStyle(pixels, target)).blank:
            return None
        retoucher, source = Retoucher(pixels, target, rng), None
        if way == "copy":
            donor_glyph = self._own.like(old, rng)
            if (
                not donor_glyph
                or self._overlaps_an_edit(donor_glyph.strip)
                or not 0.7 < donor_glyph.strip.width / target.width < 1.4
            ):
                return None
            tampering.copy(retoucher, style, PrintStyle(pixels, source := donor_glyph.strip), rng)
            new = donor_glyph.text
        elif way == "erase":
            tampering.erase(retoucher, style, rng)
            new = " " * len(old.cells)
        elif way == "retexture":
            tampering.retexture(retoucher, style, rng)
            new = old.text
        elif way == "splice" and (piece := self._piece(old)):
            tampering.splice(retoucher, style, piece[0], rng)
            new = piece[1]
        else:
            way, (lettering, new) = "retype", self._lettering(old)
            tampering.retype(retoucher, style, lettering, rng)
        retoucher.finish()
        return Edit(way, index, target, source, old.text, new)

    def _piece(self, old: _Run) -> tuple[PrintStyle, str] | None:
        donor = self._donor
        run = donor.like(old, self._rng)
        if not run and len(old.cells) > 4:  # Use the donor's whole value, of any length.
            others = (each for each in donor.page.segments if each.field == old.segment.field != "")
            run = next((_Run(each, cells) for each in others if (cells := donor.cells(each))), None)
        if not run or (piece := PrintStyle(donor.page.pixels, run.strip)).blank:
            return None
        return piece, run.text

    def _lettering(self, old: _Run) -> tuple[Callable[[], np.ndarray], str]:
        """A way to draw the new text, and that text. It is traced from the donor, or typed."""
        rng = self._rng
        if rng.random() < 0.15 and (found := self._piece(old)):
            height = (piece := found[0]).tight().height
            if height > 15 and sharpness(piece.cover) * height > 5:
                return lambda: traced(piece.cover, rng), found[1]
        # Use the document's own characters, so that their identity does not reveal the edit.
        known = [each for line in self._page.segments for each in line.text if not each.isascii()]

        def another(character: str) -> str:
            if character.isdigit():
                return str(rng.integers(10)) if rng.random() < 0.6 else character
            swapped = known and not character.isascii() and rng.random() < 0.3
            return known[rng.integers(len(known))] if swapped else character

        text = "".join(map(another, old.text))
        return lambda: typed(text, rng, self._typefaces), text

    def _overlaps_an_edit(self, strip: Strip) -> bool:
        """Whether `strip` is too close to an earlier edit, or to the source of one."""
        return any(
            abs(along) < (strip.width + other.width) / 2 + strip.height
            and abs(across) < 0.6 * max(strip.height, other.height)
            for each in self.edits
            for other in filter(None, (each.strip, each.source))
            for along, across in [strip.locate(other.x, other.y)]
        )


def _up_to(segment: Segment, end: float) -> Segment:
    """The segment without what lies beyond `end`, which is a share of its width."""
    if end == 1:
        return segment
    positions = tuple(each / end for each in segment.positions if each < end)
    return segment._replace(
        strip=segment.strip.part(0, end),
        text=segment.text[: len(positions)],
        positions=positions,
        value=(min(1, segment.value[0] / end), 1),
    )


def _scripts(cells: Sequence[CharacterCell]) -> str:
    return "".join("a" if each.character.isascii() else "w" for each in cells)
