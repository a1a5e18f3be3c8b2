"""Laying out part of a form: labels, values and a stamp, with the lines that OCR would find."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from kanhe.documents.geometry import Strip, enclosing
from kanhe.features.practice.fonts import EM, ROWS, Typeface, glyph
from kanhe.features.visual.segments import Role, Segment
from pretraining import typefaces
from pretraining.wording import Entry, Writer

_MARGIN, _WIDEST = 2.0, 21  # In ems.


class Form(NamedTuple):
    """Each layer is the ink cover of one print run, from 0 to 255."""

    labels: np.ndarray
    values: np.ndarray
    stamp: np.ndarray | None
    segments: list[Segment]


class _Text(NamedTuple):
    """Text that has been set, with the x of each character's centre."""

    text: str
    centres: np.ndarray
    left: float
    right: float
    y: float
    em: float

    def last(self) -> "_Text":
        centre = self.centres[-1:]
        return self._replace(text=self.text[-1], centres=centre, left=centre[0] - self.em / 2)


class Typesetter:
    def __init__(self, em: float, typeface: Typeface, rng: Generator) -> None:
        self._em, self._typeface, self._rng, self._writer = em, typeface, rng, Writer(rng)
        self._label_type = typefaces.typeface_in(
            typefaces.style_from(typefaces.LABEL_STYLES, rng), rng
        )
        self._label_em = em * rng.uniform(0.9, 1.5)
        self._label_width = self._label_em * rng.uniform(4.2, 5.5)
        self._pitch = max(em, self._label_em) * rng.uniform(1.35, 2.1)
        # Values are printed after the form, and seldom line up with it.
        self._gap, self._slip = em * rng.uniform(0.2, 2), em * rng.normal(0, 0.15)
        self._joined = rng.uniform(-0.2, 1.1)  # How often a label and its value are one line.
        self._line_height = rng.uniform(1.2, 1.6)
        self._spacing = rng.choice([0, 0, rng.uniform(0, 0.12)])
        self._left = _MARGIN * em + self._label_width + self._gap

    def form(self) -> Form:
        rng, em = self._rng, self._em
        entries = self._writer.entries()[: rng.integers(6, 9)]
        for _ in range(rng.integers(1, 4)):
            entries.append(self._writer.sentence(int(rng.integers(8, 21))))
        if rng.random() < 0.08:  # A kind of document that kanhe cannot read has no fields.
            entries = [each._replace(field="", role=_role_of(each.text)) for each in entries]
        height = round(self._pitch * len(entries) + 2 * _MARGIN * em)
        labels, values = np.zeros((2, height, round(self._left + (_WIDEST + 1) * em)), np.uint8)
        segments = []
        for row, entry in enumerate(entries):
            y = _MARGIN * em + self._pitch * (row + 0.5)
            value = self._value(values, entry, y + self._slip + em * rng.normal(0, 0.04))
            label = self._label(labels, y) if entry.field or rng.random() < 0.3 else None
            segments += self._detected(entry, label, value)
        stamp = self._stamp(labels.shape, segments) if rng.random() < 0.25 else None
        return Form(labels, values, stamp, segments)

    def _value(self, layer: np.ndarray, entry: Entry, y: float) -> _Text:
        rng, em, typeface = self._rng, self._em, self._typeface
        # Printers shrink a long value to fit, and may print a number or a note in another style.
        if rng.random() < (0.35 if entry.field in ("code", "address", "") else 0.06):
            em *= rng.uniform(0.7, 1.1)
        if entry.field in ("code", "") and rng.random() < 0.2:
            style = typefaces.style_from(typefaces.VALUE_STYLES, rng)
            typeface = typefaces.typeface_in(style, rng)
        spacing = self._spacing if rng.random() < 0.9 else rng.uniform(0, 0.25)
        return _set(layer, entry.text, typeface, self._left, y, em, spacing)

    def _label(self, layer: np.ndarray, y: float) -> _Text:
        text = self._writer.words(2, int(self._label_width / self._label_em))
        spacing = (self._label_width / self._label_em - len(text)) / (len(text) - 1)
        return _set(layer, text, self._label_type, _MARGIN * self._em, y, self._label_em, spacing)

    def _detected(self, entry: Entry, label: _Text | None, value: _Text) -> list[Segment]:
        """A label is joined to its value, or is a line of its own, or is left out."""
        if label and len(label.text) == 2:  # Its two characters are too far apart to be one line.
            label = label.last()
        if label and self._rng.random() < self._joined:
            line = self._segment(entry, [label, value])
            start = 0.5 + (value.left - 0.2 * value.em - line.strip.x) / line.strip.width
            return [line._replace(value=(start, 1.0)) if entry.field else line]
        alone = [label] if label and self._rng.random() < 0.4 else []
        return [
            self._segment(entry, [value]),
            *(self._segment(Entry("", Role.WORDS, ""), [each]) for each in alone),
        ]

    def _segment(self, entry: Entry, parts: list[_Text]) -> Segment:
        half, end = self._line_height / 2, 0.3 * parts[0].em
        left, top, right, bottom = enclosing(
            (
                *(round(each.left - end), round(each.y - half * each.em)),
                *(round(each.right + end), round(each.y + half * each.em)),
            )
            for each in parts
        )
        strip = Strip((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0)
        if entry.role == Role.UNREAD:
            return Segment(strip, entry.role)
        read = [
            (character, float(centre - left) / strip.width)
            for each in parts
            for character, centre in zip(each.text, each.centres, strict=True)
            if character != " "
        ]
        characters, positions = zip(*read, strict=True)
        return Segment(strip, entry.role, "".join(characters), positions, entry.field)

    def _stamp(self, shape: tuple[int, ...], segments: list[Segment]) -> np.ndarray:
        """Rings, a blot and loose characters, anywhere. It may also stand for a portrait."""
        rng, em, layer = self._rng, self._em, np.zeros(shape, np.uint8)
        radius = em * rng.uniform(2, 4.5)
        x, y = (rng.uniform(0.3, 0.85, 2) * shape[::-1]).round().astype(int).tolist()
        portrait = rng.random() < 0.2
        cv2.circle(layer, (x, y), round(radius), 255, round(em * rng.uniform(0.08, 0.3)) + 1)
        reach = radius * (0.9 if portrait else 0.35)
        blot = np.add((x, y), rng.uniform(-reach, reach, (7, 2))).astype(np.int32)
        cv2.fillPoly(layer, [cv2.convexHull(blot) if portrait else blot], 255)
        for turn in np.linspace(0, 2 * np.pi, 12, endpoint=False):
            left, middle = x + 0.72 * radius * np.cos(turn), y + 0.72 * radius * np.sin(turn)
            size = 0.32 * radius
            _set(layer, self._writer.words(1, 1), self._typeface, left - size / 2, middle, size, 0)
        role = Role.PORTRAIT if portrait else Role.SEAL
        segments.append(Segment(Strip(x, y, 2 * radius, 2 * radius, 0), role))
        return layer


def _role_of(text: str) -> Role:
    return Role.FIGURES if sum(map(str.isdigit, text)) > 1 else Role.WORDS


def _set(
    layer: np.ndarray, text: str, typeface: Typeface, x: float, y: float, em: float, spacing: float
) -> _Text:
    """Draw `text` from `x`, centred on `y`. It is made smaller if it would run off the layer."""
    glyphs, gap = [glyph(each, typeface) for each in text], round(spacing * EM)
    cover = np.hstack([part for each in glyphs for part in (each, np.zeros((ROWS, gap), "u1"))])
    ends = np.cumsum([each.shape[1] + gap for each in glyphs]) - gap
    zoom = min(em, _WIDEST * em * EM / ends[-1]) / EM
    size = round(cover.shape[1] * zoom), round(ROWS * zoom)
    left, top = max(0, round(x)), max(0, round(y - size[1] / 2))
    area = layer[top : top + size[1], left : left + size[0]]
    fitted = cv2.resize(cv2.blur(cover, (2, 2)) if zoom < 0.6 else cover, size)
    np.maximum(area, fitted[: area.shape[0], : area.shape[1]], out=area)
    centres = left + (ends - np.array([each.shape[1] for each in glyphs]) / 2) * zoom
    return _Text(text, centres, left, left + ends[-1] * zoom, y, zoom * EM)
