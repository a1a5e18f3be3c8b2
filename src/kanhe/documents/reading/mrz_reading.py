"""Finding a machine-readable zone on a page, and reading it character by character."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kanhe.documents.geometry import Box, Pixels, Strip, enclosing
from kanhe.documents.ocr.recognition import Spelling, spell
from kanhe.documents.ocr.views import views
from kanhe.documents.reading import code_reading, mrz
from kanhe.documents.reading.code_reading import Odds
from kanhe.documents.reading.page_text import PageText

_ALPHABET = code_reading.alphabet(mrz.DIGITS + mrz.LETTERS, _N="Ñ", _I="l|") | {
    "L": "",
    "<": "＜«‹〈《く≤",
}
_DATA_LINE = re.compile(r"[0-9OI<]{5}[MFX<](?:[0-9OI]{4}|<{3,}[0-9O<][A-Z01]{3})")
_TO_LETTER = dict(zip("0125867", "OIZSBGT", strict=True))
_TO_DIGIT = {letter: digit for digit, letter in _TO_LETTER.items()} | dict.fromkeys("DQ", "0")
_CANDIDATES, _CLEAR = 12, 0.9
_LEAST_HEIGHT_TO_REPORT = 12


class Zone(NamedTuple):
    layout: mrz.Layout
    text: str
    """The lines, joined."""
    confidences: list[float]
    box: Box


def read_zone(page_text: PageText) -> Zone | None:
    long = [line for line in page_text.lines if line.strip.width > 8 * line.height]
    for line in reversed(long):
        if (line.is_read or line in long[-_CANDIDATES:]) and _DATA_LINE.search(line.text):
            strip = _whole_row(page_text, line.strip)
            if (data := _read_line(page_text.pixels, strip, tuple(mrz.LAYOUTS))) and (
                zone := _zone(page_text, strip, data)
            ):
                return zone
    return None


def _whole_row(page_text: PageText, strip: Strip) -> Strip:
    """Join the pieces of a line, as detection may break it at a run of fillers ("<")."""
    start, end = -strip.width / 2, strip.width / 2
    for other in sorted(page_text.lines, key=lambda each: abs(strip.locate(*each.strip[:2])[0])):
        along, across = strip.locate(*other.strip[:2])
        left, right = along - other.strip.width / 2, along + other.strip.width / 2
        touches = left < end + strip.height and right > start - strip.height
        if abs(across) < 0.3 * strip.height and touches:
            start, end = min(start, left), max(end, right)
    return strip.part(0.5 + start / strip.width, 0.5 + end / strip.width)


def _zone(page_text: PageText, strip: Strip, data: list[Odds]) -> Zone | None:
    layout, strips, columns = mrz.LAYOUTS[len(data)], [strip], list(data)
    for direction in (-1, 1)[: layout.lines - 1]:
        for neighbour in _neighbours(page_text, strip, direction):
            if line := _read_line(page_text.pixels, neighbour, (layout.width,)):
                strips.append(neighbour)
                break
        else:
            line = [{"<": 0.0}] * layout.width
        columns = line + columns if direction < 0 else columns + line
    columns = [
        _within(odds, allowed) for odds, allowed in zip(columns, layout.classes, strict=True)
    ]
    text, confidences = _settled(layout, columns, strip.height)
    if not (text[layout.expiry].isdigit() or mrz.has_no_expiry(text[layout.expiry])):
        return None
    return Zone(layout, text, confidences, enclosing(each.box for each in strips))


def _neighbours(page_text: PageText, strip: Strip, direction: int) -> Iterator[Strip]:
    for line in page_text.stacked(strip, direction, reach=2.4)[:2]:
        if line.strip.width > 0.8 * strip.width:
            yield line.strip
    for distance in (1.45, 1.2, 1.7, 1.0):  # Detection missed it, or found only part.
        x, y = strip.at(0, direction * distance * strip.height)
        yield strip._replace(x=x, y=y)


def _read_line(pixels: Pixels, strip: Strip, widths: Sequence[int]) -> list[Odds] | None:
    readings: list[list[Spelling]] = []
    for views_read, (crop, stretch) in enumerate(views(pixels, strip), 1):
        if fitted := _fitted(spell(crop, _ALPHABET, 0.85 * stretch), widths):
            readings.append(fitted)
        elif views_read == 2 and not readings:
            return None
        if len(readings) == 2 and len(readings[0]) == len(readings[1]):
            columns = code_reading.averaged(readings)
            if all(max(odds.values()) > _CLEAR or {"0", "O"} <= odds.keys() for odds in columns):
                return columns
    width = Counter(map(len, readings)).most_common(1)[0][0]
    return code_reading.averaged([each for each in readings if len(each) == width])


def _fitted(spelled: list[Spelling], widths: Sequence[int]) -> list[Spelling] | None:
    """Fit the line to a standard width by resizing its longest run of fillers, if possible.

    Only such a run is easy to miscount.
    """
    text = "".join(each.best for each in spelled)
    width = min(widths, key=lambda each: abs(each - len(text)))
    run = max(re.finditer("[<?]{4,}", text), key=lambda found: len(found[0]), default=None)
    if len(text) == width:
        return spelled
    if run is None or abs(width - len(text)) > min(3, len(run[0]) - 3):
        return None
    filler = [Spelling({"<": 1.0}, 0)] * (len(run[0]) + width - len(text))
    return [*spelled[: run.start()], *filler, *spelled[run.end() :]]


def _within(odds: Odds, allowed: str) -> Odds:
    """Keep the symbols allowed at a position. A look-alike counts for the allowed symbol."""
    lookalikes = {"A": _TO_LETTER, "9": _TO_DIGIT}.get(allowed, {})
    symbols = {"A": mrz.LETTERS, "9": mrz.DIGITS, "s": "MFX"}.get(allowed, mrz.LETTERS + mrz.DIGITS)
    kept = {"<": odds.get("<", 0.0)}
    for symbol, share in odds.items():
        if (meant := lookalikes.get(symbol, symbol)) in symbols:
            kept[meant] = kept.get(meant, 0.0) + share
    return kept


def _settled(layout: mrz.Layout, columns: list[Odds], height: float) -> tuple[str, list[float]]:
    """The text and its confidences, after check digits choose among plausible characters.

    If a check fails but a misreading could explain that, the confidences are capped at 0.5, so that
    the failure is not reported.
    """
    text = list(code_reading.likeliest(columns))
    confidences = [odds[symbol] for odds, symbol in zip(columns, text, strict=True)]
    settled: set[int] = set()
    for places in mrz.checked_places(layout, "".join(text)).values():
        part = [{text[i]: 1.0} if i in settled else _ambiguous(columns[i]) for i in places]
        valid = code_reading.valid_variants(part, mrz.passes, code_reading.POSSIBLE)
        if valid and valid[0] in code_reading.valid_variants(
            part, mrz.passes, code_reading.PLAUSIBLE
        ):
            for place, symbol in zip(places, valid[0], strict=True):
                text[place] = symbol
                confidences[place] = 1.0 if confidences[place] > 0.3 else confidences[place]
            settled.update(places)
        elif valid or height < _LEAST_HEIGHT_TO_REPORT:
            for place in set(places) - settled:
                confidences[place] = min(confidences[place], 0.5)
    return "".join(text), confidences


def _ambiguous(odds: Odds) -> Odds:
    """Add probability for O against 0, and I against 1, where the recogniser is overconfident."""
    extra = {lookalike: odds[symbol] * 0.3 for symbol, lookalike in ("O0", "I1") if symbol in odds}
    extra |= {
        lookalike: odds[symbol] * 0.3
        for symbol, lookalike in ("0O", "1I")
        if odds.get(lookalike, 0) > 1e-4 and symbol in odds
    }
    return odds | {symbol: max(share, odds.get(symbol, 0)) for symbol, share in extra.items()}
