"""Where each printed character is, and which of them make up a value."""

import csv
import io
import re
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.realdata import picture_of
from kanhe.documents.geometry import Strip, cut
from kanhe.documents.loading import load_pages
from kanhe.documents.ocr.recognition import read
from kanhe.documents.reader import read_page

_BOXED = ("name", "credit_code", "registration_number", "entity_type")
_PATTERNS = {
    "licence": {
        "date": r"\d{4}年\d\d?月\d\d?日",
        "capital": r"[\d.壹贰叁肆伍陆柒捌玖拾佰仟]+万",
        "credit_code": r"9[1-3]\d{6}[\dA-Z]{10}",
    },
    "receipt": {
        "date": r"\d\d[/-]\d\d[/-]\d{2,4}",
        "amount": r"\d+\.\d\d",
        "number": r"\d{4,}",
    },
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
    source: object
    pixels: object
    """Upright: the file turned anticlockwise by `turns` quarters."""
    turns: int
    runs: list


def layout(source, content):
    pixels = np.asarray(picture_of(io.BytesIO(content)))
    if source.kind == "licence":
        turns, strips, boxes = _read_licence(source, pixels)
    else:
        turns, strips, boxes = 0, list(_labelled_lines(source)), {}
    blanked = np.zeros(pixels.shape[:2], bool)
    for left, top, right, bottom in source.blanked:
        blanked[top:bottom, left:right] = True
    pixels, blanked = (np.ascontiguousarray(np.rot90(each, turns)) for each in (pixels, blanked))
    usual, runs = np.median([strip.height for strip in strips] or 0), []
    for strip in strips:
        if strip.height < 1.8 * usual and (line := _characters(pixels, strip)):
            runs += _values(line, _PATTERNS[source.kind], boxes)
    clear = [run for run in runs if not blanked[window(run.strip.grown(0.25, 0.25))].any()]
    return Layout(source, pixels, turns, clear)


def window(strip):
    left, top, right, bottom = strip.box
    return np.s_[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]


def _read_licence(source, pixels):
    # Read before blanking, which removes labels that the reader goes by.
    page, sheet, documents = read_page(next(load_pages(source.path.read_bytes())))
    seen = cv2.resize(page.pixels, (64, 64), interpolation=cv2.INTER_AREA)
    given = cv2.resize(pixels, (64, 64), interpolation=cv2.INTER_AREA).astype(int)
    turns = min(range(4), key=lambda turns: np.abs(np.rot90(given, turns) - seen).sum())
    scale, fields = max(pixels.shape) / max(page.pixels.shape), documents[0].fields
    strips = [Strip(*np.multiply(line.strip[:4], scale), line.strip.angle) for line in sheet.lines]
    return turns, strips, {k: np.multiply(fields[k].box, scale) for k in _BOXED if k in fields}


def _labelled_lines(source):
    path = source.path.parents[1] / "box" / f"{source.path.stem}.csv"
    for row in filter(None, csv.reader(path.read_text(errors="replace").splitlines())):
        left, top, _, _, right, bottom = map(int, row[:6])
        yield Strip((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0).grown(
            0.1
        )


def _characters(pixels, strip):
    crop = cut(pixels, strip)
    glyphs = [glyph for glyph in read(crop, 1.2) if glyph.character.strip()]
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(float)
    dark, light = np.percentile(grey, (2, 80))
    if len(glyphs) < 3 or light - dark < 30 or np.mean([g.confidence for g in glyphs]) < 0.8:
        return None
    ink, (height, width) = np.clip((light - grey) / (light - dark), 0, 1), grey.shape
    # Ink beyond an empty row belongs to the line above or below.
    rows, middle = (ink > 0.45).mean(1), height // 2
    empty = np.flatnonzero(rows < 0.08 * rows.max())
    ink[: max(empty[empty < middle - 2], default=0)] = 0
    ink[min(empty[empty > middle + 2], default=height) + 1 :] = 0
    profile, columns = np.sort(ink, 0)[-max(2, height // 5) :].mean(0), np.arange(width)
    centres = np.array([glyph.position for glyph in glyphs]) * width
    sizes = np.array([0.5 if glyph.character.isascii() else 1 for glyph in glyphs]) * height * 0.75
    inner = centres[:-1] + np.diff(centres) * sizes[:-1] / (sizes[:-1] + sizes[1:])
    guesses = np.array([centres[0] - 0.6 * sizes[0], *inner, centres[-1] + 0.6 * sizes[-1]])
    shifts = np.linspace(-0.4, 0.4, 17) * np.median(sizes)
    guesses += min(shifts, key=lambda s: np.interp(guesses + s, columns, profile).mean())
    edges = [np.argmin(profile + (3 * (columns - guess) / height) ** 2) for guess in guesses]
    text, cells = "", []
    for glyph, start, end in zip(glyphs, edges, edges[1:], strict=False):
        piece = ink[:, start : end + 1]
        ys, xs = np.nonzero(piece > 0.45 * max(piece.max(initial=0), 0.5))
        if len(xs):
            x, y = start + (xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2
            centre = strip.at(x - (width - 1) / 2, y - (height - 1) / 2)
            cells.append(Strip(*centre, np.ptp(xs) + 1.0, np.ptp(ys) + 1.0, strip.angle))
            text += glyph.character
    return Run("other", text, cells) if cells else None


def _values(line, patterns, boxes):
    for field, (left, top, right, bottom) in boxes.items():
        inside = [i for i, c in enumerate(line.cells) if left < c.x < right and top < c.y < bottom]
        if len(inside) > 3:
            return [line.part(inside[0], inside[-1] + 1)._replace(field=field)]
    for field, pattern in patterns.items():
        if found := list(re.finditer(pattern, line.text)):
            return [line.part(*each.span())._replace(field=field) for each in found]
    return [line] if len(line.text) > 5 else []
