"""Finding a bar, a mosaic or a blur over a field. Hiding a value must not avoid its check."""

import itertools
import re
from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from kanhe.documents.document import Field, Fields
from kanhe.documents.geometry import Box, Strip, cut_scaled, overlap
from kanhe.documents.reading.page_text import PageText, Span

_HEIGHT = 24  # Of a row, in the pixels in which it is measured.
_EMPTY_ROW, _PAST_THE_END = 9, 2.5  # How far to look, in line heights.
_WHOLE_OR_ABSENT = ("credit_code", "established", "birth_date", "valid_until")
_BAR, _SMEAR, _SOFT = 0.35, 0.5, 0.62


def covered_fields(
    page_text: PageText, fields: Fields, rows: Mapping[str, re.Pattern[str]]
) -> Iterator[tuple[str, Box]]:
    """`rows` has the label of each field that is to be looked at."""
    for name, heading in rows.items():
        label, field = next(page_text.find(heading), None), fields.get(name)
        if field and field.legible and name in _WHOLE_OR_ABSENT:
            continue
        if not (row := _row(page_text, label, field)):
            continue
        # Seals and watermarks look like a blur too often to look for one beside every value.
        smears = not field or name == "name" or (name == "representative" and len(field.value) < 3)
        if box := _hidden_part(page_text, row, smears=smears, is_name=name == "name"):
            yield name, box


def _row(page_text: PageText, label: Span | None, field: Field | None) -> Strip | None:
    """From the end of the label to a little past the value, or to the next column."""
    if field and field.strips:
        value = max(field.strips, key=lambda each: each.width)
    elif label:
        value = label.strip._replace(
            angle=page_text.angle, height=min(label.line.height, 1.2 * page_text.usual_height)
        )
    else:
        return None
    ends = [value.locate(*each.at(each.width / 2)) for each in (field.strips if field else ())]
    start = value.locate(*label.strip.at(label.strip.width / 2))[0] if label else -value.width / 2
    end = start + _EMPTY_ROW * value.height
    if label and not field:  # The label is then the only print to compare a blur with.
        start -= label.strip.width
    same_row = [along for along, across in ends if abs(across) < value.height / 2]
    if same_row:
        end = max(same_row) + _PAST_THE_END * value.height
    if not 0 < (end - start) / value.height < 40:
        return None
    return value.part(0.5 + start / value.width, 0.5 + end / value.width)


def _hidden_part(page_text: PageText, row: Strip, *, smears: bool, is_name: bool) -> Box | None:
    """A stretch of the row that has ink but no characters: a solid bar, or print without edges.

    The row is measured in windows one character wide, each against the paper above and below it.
    """
    picture = cut_scaled(page_text.pixels, row.grown(0, 2.5), _HEIGHT / row.height).astype(
        np.float32
    )
    level = np.log(picture + 8)
    paper = cv2.blur(np.percentile(level, 70, axis=0)[None].astype(np.float32), (_HEIGHT, 1))
    middle = len(level) // 2
    ink = (paper - level)[middle - _HEIGHT // 4 : middle + _HEIGHT // 4]
    dark = ink.min(2)  # Seals and coloured marks are bright in one channel.

    def windows(values: np.ndarray) -> np.ndarray:
        return np.asarray(
            cv2.blur(values.mean(0, dtype=np.float32)[None], (_HEIGHT * 3 // 4, 1))[0]
        )

    solid = windows(np.abs(ink).max(2) > _BAR) > 0.97
    amount, edges = windows(dark), windows(np.abs(np.diff(dark, axis=0)))
    if run := _longest(solid & (edges < 0.25 * _BAR), 0.12):
        return _box(row, run, len(solid))
    if not smears or (printed := _printed(page_text, row, len(amount))).sum() <= _HEIGHT:
        return None
    usual_amount, usual_edges = np.median(amount[printed]), np.median(edges[printed])
    unread = ~printed & (amount > _SMEAR * usual_amount) & (edges > 0.06 * usual_edges)
    unread &= windows(np.ptp(ink, axis=2)) < amount  # A seal or a watermark is not hiding anything.
    soft = edges * usual_amount < _SOFT * usual_edges * amount
    # A fine mosaic has edges too. In a name, it shows as ink that spells nothing.
    run = _longest(unread & soft, 0.7) or _longest(unread & is_name, 1.4)
    return _box(row, run, len(solid)) if run else None


def _longest(columns: np.ndarray, least: float) -> list[int]:
    """The longest run of true columns, if it is `least` line heights long."""
    groups = itertools.groupby(range(len(columns)), columns.__getitem__)
    run = max((list(each) for is_true, each in groups if is_true), key=len, default=[])
    return run if len(run) >= least * _HEIGHT else []


def _box(row: Strip, run: list[int], columns: int) -> Box:
    return row.part(run[0] / columns, run[-1] / columns).grown(0.4).box


def _printed(page_text: PageText, row: Strip, columns: int) -> np.ndarray:
    """Which columns of the row are near a character that was read well."""
    printed = np.zeros(columns, bool)
    for line in page_text.lines:
        if not (overlap(line.strip.box, row.box) and line.is_read):
            continue
        for glyph in (each for each in line.glyphs if each.confidence > 0.8):
            along, across = row.locate(*line.strip.at((glyph.position - 0.5) * line.strip.width))
            if abs(across) < 0.6 * max(row.height, line.height):
                centre, reach = (
                    (along / row.width + 0.5) * columns,
                    0.5 * _HEIGHT * line.height / row.height,
                )
                printed[max(0, round(centre - reach)) : max(0, round(centre + reach))] = True
    return printed
