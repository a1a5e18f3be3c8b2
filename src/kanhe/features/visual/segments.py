"""The parts of a document that a forger might change, and what each part is."""

import enum
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kanhe.documents.geometry import Box, Strip
from kanhe.documents.transcript import PrintedLine, Transcript


class Role(enum.IntEnum):
    """In order of priority. If a page has too many segments, the last roles are left out."""

    KEY_FIELD = 0
    SEAL = 1
    PORTRAIT = 2
    FIELD = 3
    FIGURES = 4
    WORDS = 5
    UNREAD = 6


PICTURES = (Role.SEAL, Role.PORTRAIT)
_MINOR_FIELDS = {"address", "entity_type", "authority", "sex", "nationality"}
# These count as other words. A risk must not depend on whether the scope is read.
_NOT_FOR_THE_MODEL = {
    *("scope", "issued", "organisation", "medium", "trade_name", "permitted_items"),
    ("authority", "business_licence"),
}
_AMOUNT, _FIGURES = re.compile("万.{0,3}[元圆]|[元圆]整|人民币"), re.compile(r"\d.*\d")
_SMALLEST, _LARGEST = 0.45, 1.9  # Times the usual height. This excludes specks and titles.


class Segment(NamedTuple):
    strip: Strip
    role: Role
    text: str = ""
    positions: tuple[float, ...] = ()
    field: str = ""
    value: tuple[float, float] = (0.0, 1.0)
    """Where the field's value starts and ends, as shares of the width. The rest is its label."""


def segments_of(transcript: Transcript, seal: Strip | None) -> list[Segment]:
    fields = {
        name: strip_of(field.box, transcript.angle)
        for name, field in transcript.document.fields.items()
        if not name.startswith("qr_") and name not in _NOT_FOR_THE_MODEL
        if (name, transcript.document.kind) not in _NOT_FOR_THE_MODEL
    }
    lines = [_with_role(line, fields) for line in transcript.lines]
    seen = {each.field for each in lines}
    # A field may have been read where no line was detected. If it is illegible, it is blank paper.
    lines += [
        Segment(strip, _role_of(name), field=name)
        for name, strip in fields.items()
        if name not in seen and transcript.document.legible(name)
        if not any(_overlap(each.strip, strip) for each in lines)
    ]
    usual = usual_height(lines)
    kept = [
        each
        for each in lines
        if each.field or _SMALLEST * usual < each.strip.height < _LARGEST * usual
    ]
    return sorted([*kept, *_pictures(transcript, fields, seal)], key=lambda each: each.role)


def usual_height(segments: Sequence[Segment]) -> float:
    """The median height of the print: of the fields if there are three, or else of long lines."""
    lines = [each for each in segments if each.role not in PICTURES]
    fields = [each for each in lines if each.field]
    long = [each for each in lines if each.strip.width > 2 * each.strip.height]
    heights = [each.strip.height for each in (fields if len(fields) > 2 else long or lines)]
    return max(6.0, float(np.median(heights))) if heights else 30.0


def strip_of(box: Box, angle: float) -> Strip:
    left, top, right, bottom = box
    height = max(4.0, bottom - top - (right - left) * abs(float(np.tan(angle))))
    return Strip((left + right) / 2, (top + bottom) / 2, max(4, right - left), height, angle)


def _with_role(line: PrintedLine, fields: dict[str, Strip]) -> Segment:
    found = {name: part for name, each in fields.items() if (part := _overlap(line.strip, each))}
    if not found:
        # On a known form, the important numbers are already fields.
        role = Role.FIGURES if (_AMOUNT if fields else _FIGURES).search(line.text) else Role.WORDS
        return Segment(line.strip, role if line.text else Role.UNREAD, line.text, line.positions)
    name, (starts, ends) = min(found, key=_role_of), zip(*found.values(), strict=True)
    return Segment(
        line.strip, _role_of(name), line.text, line.positions, name, (min(starts), max(ends))
    )


def _role_of(field: str) -> Role:
    return Role.FIELD if field in _MINOR_FIELDS else Role.KEY_FIELD


def _overlap(line: Strip, field: Strip) -> tuple[float, float] | None:
    """Where `field` starts and ends on `line`, as shares of its width. None if it is not on it."""
    along, across = line.locate(field.x, field.y)
    start, end = (0.5 + (along + side * field.width / 2) / line.width for side in (-1, 1))
    start, end = max(start, 0.0), min(end, 1.0)
    inside = abs(across) < 0.5 * max(line.height, field.height)
    return (start, end) if inside and (end - start) * line.width > 0.7 * line.height else None


def _pictures(
    transcript: Transcript, fields: dict[str, Strip], seal: Strip | None
) -> Iterator[Segment]:
    kind = transcript.document.kind
    if seal and kind.endswith("licence"):
        yield Segment(seal, Role.SEAL)
    if kind == "id_card_front" and (number := fields.get("id_number")):
        width = number.width
        centre = number.at(0.33 * width, -0.42 * width)  # As the card is laid out.
        yield Segment(Strip(*centre, 0.46 * width, 0.58 * width, number.angle), Role.PORTRAIT)
