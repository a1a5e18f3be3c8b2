"""Where each printed character is, and which of them make up a value."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.forger.reading import reading_of
from benchmarks.realdata import picture_of
from kanhe.documents.geometry import Box, Strip, cut, overlap, turned_box

_DATE = r"\d{4}年\d\d?月\d\d?日"
_VALUES = {
    # The reader's field: what it is called here, and the part of it that a forger would change.
    "name": ("name", ".{4,}"),
    "entity_type": ("entity_type", ".{4,}"),
    "address": ("address", ".{4,}"),
    "credit_code": ("credit_code", r"[\dA-Z]{8,}"),
    "registration_number": ("registration_number", r"\d{8,}"),
    "capital": ("capital", r"[\d.壹贰叁肆伍陆柒捌玖拾佰仟零]+万?"),
    "established": ("date", _DATE),
    "valid_from": ("date", _DATE),
    "valid_until": ("date", _DATE),
}


class Run(NamedTuple):
    """Consecutive characters of a line, each with the strip that its ink fills."""

    field: str
    text: str
    cells: list

    def part(self, start, end):
        return Run(self.field, self.text[start:end], self.cells[start:end])

    @property
    def strip(self):
        first = self.cells[0]
        centres = np.array([first.locate(cell.x, cell.y) for cell in self.cells])
        halves = np.array([(cell.width, cell.height) for cell in self.cells]) / 2
        low, high = (centres - halves).min(0), (centres + halves).max(0)
        return Strip(*first.at(*(low + high) / 2), *(high - low), first.angle)


class Layout(NamedTuple):
    path: Path
    turns: int
    runs: list
    person: Box | None
    """Where the representative's name was before it was blanked."""

    @property
    def pixels(self):
        """Upright: the file turned anticlockwise by `turns` quarters."""
        return _upright(self.path, self.turns)


@lru_cache(4)
def _upright(path, turns):
    return np.ascontiguousarray(np.rot90(np.asarray(picture_of(path)), turns))


def layout(source, path):
    """`path` is the source's blanked copy."""
    reading = reading_of(source)
    pixels, fields = _upright(path, reading.turns), reading.fields
    painted = [
        turned_box(b, np.rot90(pixels, -reading.turns), reading.turns) for b in source.painted
    ]
    usual, runs = np.median([line.strip.height for line in reading.lines] or 0), []
    for line in reading.lines:
        plain = len(line.text) > 2 and line.confidence > 0.8 and line.strip.height < 1.8 * usual
        if plain and (run := _characters(pixels, line)):
            runs += _values(run, fields)
    clear = [run for run in runs if all(overlap(run.strip.box, box) < 0.1 for box in painted)]
    _, person = fields.get("representative", (None, None))
    is_blank = person and any(overlap(person, box) > 0.5 for box in painted)
    return Layout(path, reading.turns, clear, person if is_blank else None)


def window(strip):
    left, top, right, bottom = strip.box
    return np.s_[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]


def _characters(pixels, line):
    crop = cut(pixels, strip := line.strip)
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(float)
    dark, light = np.percentile(grey, (2, 80))
    if light - dark < 30:
        return None
    ink, (height, width) = np.clip((light - grey) / (light - dark), 0, 1), grey.shape
    # Ink beyond an empty row belongs to the line above or below.
    rows, middle = (ink > 0.45).mean(1), height // 2
    empty = np.flatnonzero(rows < 0.08 * rows.max())
    ink[: max(empty[empty < middle - 2], default=0)] = 0
    ink[min(empty[empty > middle + 2], default=height) + 1 :] = 0
    profile, columns = np.sort(ink, 0)[-max(2, height // 5) :].mean(0), np.arange(width)
    centres = np.array(line.positions) * width
    sizes = np.array([0.5 if each.isascii() else 1 for each in line.text]) * height * 0.75
    inner = centres[:-1] + np.diff(centres) * sizes[:-1] / (sizes[:-1] + sizes[1:])
    guesses = np.array([centres[0] - 0.6 * sizes[0], *inner, centres[-1] + 0.6 * sizes[-1]])
    shifts = np.linspace(-0.4, 0.4, 17) * np.median(sizes)
    guesses += min(shifts, key=lambda s: np.interp(guesses + s, columns, profile).mean())
    edges = [np.argmin(profile + (3 * (columns - guess) / height) ** 2) for guess in guesses]
    text, cells = "", []
    for character, start, end in zip(line.text, edges, edges[1:], strict=False):
        piece = ink[:, start : end + 1]
        ys, xs = np.nonzero(piece > 0.45 * max(piece.max(initial=0), 0.5))
        if len(xs):
            x, y = start + (xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2
            centre = strip.at(x - (width - 1) / 2, y - (height - 1) / 2)
            cells.append(Strip(*centre, np.ptp(xs) + 1.0, np.ptp(ys) + 1.0, strip.angle))
            text += character
    return Run("other", text, cells) if cells else None


def _values(line, fields):
    found = {}
    for name, (field, pattern) in _VALUES.items():
        if name not in fields:
            continue
        left, top, right, bottom = fields[name][1]
        inside = [left < cell.x < right and top < cell.y < bottom for cell in line.cells]
        text = "".join(c if keep else "\n" for c, keep in zip(line.text, inside, strict=True))
        for each in re.finditer(pattern, text):
            run = line.part(*each.span())._replace(field=field)
            # The box of a tilted name also covers parts of the lines above and below it.
            if field != "name" or len(set(run.text) - set(fields[name][0])) < 3:
                found.setdefault(each.span(), run)
    return list(found.values()) or [line] * (len(line.text) > 5)
