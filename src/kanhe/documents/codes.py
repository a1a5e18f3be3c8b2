"""Reading a code that has a check character.

A misreading is not fraud, and a forger's wrong code must stay wrong. So the checksum only chooses
among characters that the recogniser itself finds plausible, and a code is called wrong only when
several different looks at it agree.
"""

import itertools
import math
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kanhe.documents.document import CERTAIN, Field
from kanhe.documents.geometry import Box, Pixels, Strip
from kanhe.documents.ocr.recognition import Spelling, spell
from kanhe.documents.ocr.views import views
from kanhe.documents.sheet import Span

Odds = dict[str, float]

_PLAUSIBLE = 0.12  # An alternative this likely may replace the best character.
_POSSIBLE = 0.03  # One this likely may not, but if it fits the checksum nobody is accused.
_AGREED = 0.8
_SMALLEST_ACCUSED = 9.0  # Height of the strip, in pixels.
_CLEAR_PRINT = 20.0
_SHAPES = {"S": "5", "Z": "2", "V": "U", "B": "8", "D": "0", "Q": "0", "G": "6"}


def alphabet(symbols: str, **look_alikes: str) -> dict[str, str]:
    """Each symbol with its lower-case and full-width forms. Name a digit as `_0`."""
    return {
        symbol: symbol.lower() + chr(ord(symbol) + 0xFEE0) + look_alikes.get(f"_{symbol}", "")
        for symbol in symbols
    }


_NO_O_OR_I = string.digits + string.ascii_uppercase.replace("O", "").replace("I", "")
ALPHANUMERIC = alphabet(_NO_O_OR_I.replace("L", ""), _0="Oo〇○Ｏ", _1="Iil|", _X="×") | {"L": ""}
NUMERIC = alphabet(string.digits + "X", _0="Oo〇○Ｏ", _1="Iil|", _X="×")


@dataclass(frozen=True)
class Scheme:
    alphabet: Mapping[str, str]
    lengths: tuple[int, ...]
    is_valid: Callable[[str], bool]
    shape: re.Pattern[str]
    """What even a wrong code looks like. Anything else is a misreading, or other text."""


def code_in(span: Span, least: int = 9) -> Span | None:
    """From the longest run of letters and digits in `span` to its end."""
    runs = list(re.finditer(r"[0-9A-Za-z×]+", span.text))
    if not runs or sum(len(run[0]) for run in runs) < least:
        return None
    first = next((run for run in runs if len(run[0]) >= 4), runs[0])
    return span._replace(start=span.start + first.start())


def read_code(places: Iterable[tuple[Pixels, Strip]], scheme: Scheme) -> Field | None:
    """The first valid code at `places`; failing that, one that is clearly printed and wrong."""
    wrong = None
    for pixels, strip in itertools.islice(places, 4):
        field = _read_at(pixels, strip, scheme)
        if field and scheme.is_valid(field.value):
            return field
        wrong = wrong or field
    return wrong


def averaged(readings: Sequence[Sequence[Spelling]]) -> list[Odds]:
    columns: list[Odds] = [defaultdict(float) for _ in readings[0]]
    for reading in readings:
        for column, spelling in zip(columns, reading, strict=True):
            for symbol, odds in spelling.odds.items():
                column[symbol] += odds / len(readings)
    return columns


def likeliest(columns: Sequence[Odds]) -> str:
    return "".join(max(column, key=column.__getitem__) for column in columns)


def valid_variants(
    columns: Sequence[Odds], is_valid: Callable[[str], bool], least: float
) -> list[str]:
    """Valid codes that differ from the likeliest in at most two plausible places, best first."""
    best = likeliest(columns)
    swaps = [
        (index, symbol, odds / column[best[index]])
        for index, column in enumerate(columns)
        for symbol, odds in column.items()
        if odds >= least and symbol != best[index]
    ]
    found = {}
    for chosen in itertools.chain(*(itertools.combinations(swaps, count) for count in range(3))):
        characters = list(best)
        for index, symbol, _ in chosen:
            characters[index] = symbol
        likelihood = math.prod(ratio for *_, ratio in chosen)
        if likelihood >= least and is_valid(code := "".join(characters)):
            found[code] = likelihood
    return sorted(found, key=found.__getitem__, reverse=True)


def _read_at(pixels: Pixels, strip: Strip, scheme: Scheme) -> Field | None:
    by_length: dict[int, list[Sequence[Spelling]]] = defaultdict(list)
    box, looks = strip.box, 0
    for looks, (crop, stretch) in enumerate(views(pixels, strip), 1):
        run = _longest_run(spell(crop, scheme.alphabet, stretch))
        if len(run) in scheme.lengths:
            by_length[len(run)].append(run)
            box = _box_of(strip, run) if looks == 1 else box
            columns = averaged(by_length[len(run)])
            code = likeliest(columns)
            if scheme.is_valid(code) and min(max(each.values()) for each in columns) >= _AGREED:
                return Field(code, box, (1.0,) * len(code))
        elif looks == 2 and not by_length and len(run) < min(scheme.lengths) - 5:
            return None
    if not by_length:
        return None
    readings = max(by_length.values(), key=len)
    columns = averaged(readings)
    code, valid = likeliest(columns), valid_variants(columns, scheme.is_valid, _PLAUSIBLE)
    if valid and (len(valid) == 1 or valid[0] == code):
        return Field(valid[0], box, (CERTAIN if valid[0] == code else 0.7,) * len(code))
    if strip.height < _CLEAR_PRINT and any(map(scheme.is_valid, _reshaped(code))):
        return None  # In small print the recogniser can be sure of the wrong one of a pair.
    clear = (
        len(readings) >= looks - 2
        and strip.height >= _SMALLEST_ACCUSED
        and min(max(column.values()) for column in columns) >= _AGREED
        and not valid_variants(columns, scheme.is_valid, _POSSIBLE)
    )
    return Field(code, box, (1.0,) * len(code)) if clear and scheme.shape.fullmatch(code) else None


def _reshaped(code: str) -> Iterable[str]:
    pairs = [*_SHAPES.items(), *((digit, letter) for letter, digit in _SHAPES.items())]
    for index, character in enumerate(code):
        yield from (code[:index] + to + code[index + 1 :] for at, to in pairs if at == character)


def _longest_run(spelled: Sequence[Spelling]) -> list[Spelling]:
    groups = itertools.groupby(spelled, key=lambda spelling: spelling.best != "?")
    return max((list(run) for known, run in groups if known), key=len, default=[])


def _box_of(strip: Strip, run: Sequence[Spelling]) -> Box:
    margin = (run[-1].position - run[0].position) / len(run)
    return strip.part(max(0, run[0].position - margin), min(1, run[-1].position + margin)).box
