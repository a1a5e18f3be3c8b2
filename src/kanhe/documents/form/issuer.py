"""Who issued a certificate and when: the text of the seal, and the date that the seal covers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from kanhe.documents.document import CERTAIN, LEGIBLE, Field
from kanhe.documents.form.seal import Seal, unrolled
from kanhe.documents.geometry import Pixels, Strip, cut, overlap
from kanhe.documents.ocr.recognition import Glyph, read, text_of
from kanhe.documents.reading.page_text import Line, PageText, Passage, tidy
from kanhe.documents.reading.text_reading import read_running_text
from kanhe.documents.values import places
from kanhe.documents.values.dates import DATE, date_of
from kanhe.documents.values.names import HAN

_OFFICES = (
    *("市场监督管理局", "工商行政管理局", "市场和质量监督管理局", "行政审批服务局", "行政审批局"),
    *("市场监管局", "管理委员会", "政务服务管理办公室", "数据局", "工商局"),
    *("工商行政和质量技术监督管理局", "市场和质量监督管理委员会"),
)
_OFFICE = re.compile(rf"([{HAN}]{{2,}}?)({'|'.join(_OFFICES)})([{HAN}]{{2,12}}分局)?")
_VIEWS = ((0.58, 0.92, 0.85), (0.54, 0.95, 1.1), (0.62, 0.9, 0.65))
_DASH = Glyph("-", 1.0, 0.0)
_PART_OF_A_DATE = re.compile("[0-9年月日〇一二三四五六七八九十廿卅]")


def read_authority(
    page_text: PageText, seals: Sequence[Seal], printed: Passage, in_place: Callable[[Seal], bool]
) -> tuple[Field | None, Seal | None]:
    """The office, and its seal. A company may have stamped its own seal on a copy, too.

    A seal that cannot be read counts as the office's only if it is `in_place`.
    """
    doubtful = []
    for seal in seals[:2]:
        readings: list[list[Glyph]] = []
        for inner, outer, stretch in _VIEWS:
            glyphs = tidy(read(unrolled(page_text.pixels, seal, inner, outer), stretch))
            readings.append(glyphs)
            if field := _office(glyphs, seal):
                return field, seal
        if in_place(seal) and not any("公司" in text_of(each) for each in readings):
            doubtful.append(seal)
    beside = read_running_text(printed) if printed else None
    named = beside if beside and _OFFICE.fullmatch(beside.value) else None
    return named, doubtful[0] if doubtful else None


def read_issue_date(
    page_text: PageText, office: Line | None, seal: Seal | None, fields: Iterable[Field]
) -> Field | None:
    """The date below the label `office`. Its figures are printed between preprinted characters."""
    strip = _date_strip(page_text, office, seal, fields)
    return strip and _agreed_date(page_text.pixels, strip)


def _date_strip(
    page_text: PageText, office: Line | None, seal: Seal | None, fields: Iterable[Field]
) -> Strip | None:
    """From the first figure of the date to its last, or to the far side of the seal."""
    x, y = page_text.frame.locate(seal.centre.real, seal.centre.imag) if seal else (0, 0)
    if office:
        height = office.height
        left, top = office.left - height, office.middle + 0.5 * height
    elif seal:
        height, left, top = page_text.usual_height, x - 3 * abs(seal.radius), y
    else:
        return None
    taken = [each.box for each in fields]
    pieces = [
        line
        for line in page_text.lines
        if line.left > left and top < line.middle < top + 5 * height and line.height < 2.2 * height
        if line.strip.width < 14 * height
        and not any(overlap(line.strip.box, box) > 0.5 for box in taken)
        if line.text and len(_PART_OF_A_DATE.findall(line.text)) > len(line.text) / 2
    ]
    if not pieces:
        return None
    first = min(pieces, key=lambda line: (not re.match("[12二]", line.text), line.left))
    right = max(line.right for line in pieces if abs(line.middle - first.middle) < first.height)
    end = max(right, x + abs(seal.radius)) if seal else right
    strip = first.strip.part(0, (end - first.left + 0.3 * height) / first.strip.width)
    if first.strip.width < 6 * first.height:
        strip = Strip(
            *page_text.frame.at(first.left + strip.width / 2, first.middle),
            strip.width,
            first.height,
            page_text.angle,
        )
    return strip


def _agreed_date(pixels: Pixels, strip: Strip) -> Field | None:
    """Two readings must agree, as a seal too often makes one sure of a wrong figure."""
    readings: dict[str, list[float]] = {}
    for crop, stretch in _without_seal(pixels, strip):
        glyphs = [
            each for each in tidy(read(crop, stretch)) if _PART_OF_A_DATE.match(each.character)
        ]
        figures = [each for each in glyphs if each.character.isascii()]
        if len(figures) == 8:  # The preprinted characters may be lost under the figures.
            glyphs = [*figures[:4], _DASH, *figures[4:6], _DASH, *figures[6:]]
        if (found := DATE.search(text_of(glyphs))) and (date := date_of(found)):
            sure = min(
                glyphs[at].confidence for part in (1, 2, 3) for at in range(*found.span(part))
            )
            (agreeing := readings.setdefault(date.isoformat(), [])).append(sure)
            if len(agreeing) == 2:
                sure = max(agreeing) if len(readings) == 1 else min(*agreeing, LEGIBLE)
                return Field(date.isoformat(), strip.box, (round(sure, 3),))
    return None


def _without_seal(pixels: Pixels, strip: Strip) -> Iterator[tuple[Pixels, float]]:
    """In the red channel, a red seal is nearly as bright as the paper."""
    for margin, stretch, level in (
        (0, 0.8, 0.7),
        (0.12, 1.0, 0.85),
        (0.05, 0.65, 0.55),
        (-0.05, 1.0, 1.0),
    ):
        light = cut(pixels, strip.grown(0, margin))[..., 0]
        ink, paper = np.percentile(light, (1, 75))
        clean = np.clip((light - ink) * 255 / max(level * (paper - ink), 1), 0, 255).astype(
            np.uint8
        )
        yield np.repeat(clean[:, :, None], 3, 2), stretch


def _office(glyphs: Sequence[Glyph], seal: Seal) -> Field | None:
    """The office's name: a real place, one of a few fixed phrases, and perhaps a branch."""
    glyphs = [each for each in glyphs if not each.character.isascii()]
    text = text_of(glyphs)
    fits = [
        (len(office) - 3 * wrong, at, office)
        for office in _OFFICES
        for at in range(2, len(text) - len(office) + 1)
        if (wrong := sum(map(str.__ne__, text[at:], office))) <= len(office) // 3
    ]
    if not fits:
        return None
    _, at, office = max(fits)
    end = at + len(office)
    branch = re.fullmatch(f"([{HAN}]{{2,12}}分局)?[^分局]?", text[end:])
    if not branch or not (place := places.corrected(text[:at]) or places.corrected(text[1:at])):
        return None
    # Branches and development zones are in no list, so they must be read clearly.
    unlisted = [
        *glyphs[end : end + len(branch[1] or "")][:-2],
        *(glyphs[:at] if places.ZONE.search(place) else ()),
    ]
    if min((each.confidence for each in unlisted), default=1) < CERTAIN:
        return None
    sure = float(np.mean([each.confidence for each in glyphs[:at]]))
    name = place + office + (branch[1] or "")
    return Field(name, seal.box, (round(sure, 3),)) if sure >= LEGIBLE else None
