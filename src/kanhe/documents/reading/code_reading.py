"""Reading a code that has a check character.

A misreading is not fraud, and a forger's wrong code must stay wrong. So the checksum only chooses
among characters that the recogniser itself finds plausible, and a code is called wrong only when
several different views of it agree.
"""

import itertools
import math
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kanhe.documents.document import CERTAIN, LEGIBLE, Field
from kanhe.documents.geometry import Box, Pixels, Strip
from kanhe.documents.ocr.recognition import Spelling, likelihoods, spell
from kanhe.documents.ocr.views import views, without_rules
from kanhe.documents.reading.page_text import Span

Odds = dict[str, float]

PLAUSIBLE = 0.05  # An alternative this likely may replace the best character.
# One this likely may not, but if it passes the checksum, the code is not reported as wrong.
POSSIBLE = 0.02
AGREED = 0.7
_SURE = 0.8
_LEAST_HEIGHT_TO_REPORT = (
    9.0  # A code in a strip of fewer pixels' height is never reported as wrong.
)
_CLEAR_PRINT = 20.0
_TINY_PRINT = 14.0
_ALIKE_WHEN_SMALL = ("S5", "Z2", "VU", "B8", "D0", "Q0", "G6", "J3", "J1", "L1", "T7", "A4", "C0")
_ALIKE_WHEN_TINY = ("56", "68", "38", "08", "89", "EF", "MN", "HN", "CG", "PF", "XY", "RB")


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
    corroborates: Callable[[str], bool] = lambda code: True
    """A further rule of genuine codes. Among many guesses, one will pass a checksum by chance."""
    least_likelihood: float = 0.2
    """The probability that a doubtful or repaired code must reach, as a whole, to be accepted."""

    def is_sound(self, code: str) -> bool:
        return self.is_valid(code) and self.corroborates(code)


def code_in(span: Span, least: int = 9) -> Span | None:
    """From the longest run of letters and digits in `span` to its end."""
    runs = list(re.finditer(r"[0-9A-Za-z×]+", span.text))
    if not runs or sum(len(run[0]) for run in runs) < least:
        return None
    first = next((run for run in runs if len(run[0]) >= 4), runs[0])
    return span._replace(start=span.start + first.start())


def read_code(places: Iterable[tuple[Pixels, Strip]], scheme: Scheme) -> Field | None:
    """The first code at `places` that is valid, or clearly printed and wrong."""
    tried: set[Box] = set()
    for pixels, strip in itertools.islice(places, 8):
        if strip.box in tried:
            continue
        tried.add(strip.box)
        field = _read_at(pixels, strip, scheme)
        doubtful = not scheme.is_valid(field.value) if field else len(tried) == 1
        if doubtful:
            # Beside the border, detection may stop inside the last character: half a C is a 0.
            longer = _read_at(pixels, strip.part(0, 1 + 0.5 * strip.height / strip.width), scheme)
            field = longer if longer and scheme.is_sound(longer.value) else field
        if field:
            return field
    return None


def averaged(readings: Sequence[Sequence[Spelling]]) -> list[Odds]:
    """For each position, each symbol's mean probability over readings of equal length."""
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
    """Valid codes that differ from the likeliest in at most two places, best first.

    Each replacement needs a probability of `least`, and so does the variant relative to the
    likeliest code.
    """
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
    """Read views of the strip until their average is a sure, valid code. Else guess."""
    by_length: dict[int, list[Sequence[Spelling]]] = defaultdict(list)
    box, views_read = strip.box, 0
    for views_read, (crop, stretch) in enumerate(views(pixels, strip), 1):
        run = _longest_run(spell(crop, scheme.alphabet, stretch), scheme.lengths)
        if len(run) in scheme.lengths:
            by_length[len(run)].append(run)
            box = _box_of(strip, run) if views_read == 1 else box
            columns = averaged(by_length[len(run)])
            if scheme.is_sound(code := likeliest(columns)) and _weakest(columns) >= _SURE:
                return Field(code, box, (1.0,) * len(code))
        elif views_read == 2 and not by_length and len(run) < min(scheme.lengths) - 5:
            return None
    if not by_length:
        return None
    readings = max(by_length.values(), key=len)
    steady = len(readings) >= views_read - 2 and strip.height >= _LEAST_HEIGHT_TO_REPORT
    code, confidence = _best_guess(averaged(readings), scheme, steady, strip.height)
    if confidence and not scheme.is_valid(code):
        code, confidence = _before_accusing(pixels, strip, code, scheme)
    return Field(code, box, (confidence,) * len(code)) if confidence else None


def _before_accusing(pixels: Pixels, strip: Strip, code: str, scheme: Scheme) -> tuple[str, float]:
    """Read a wrong code once more, for each look-alike that would make it right.

    A line that touches a character, such as the border, can close a C into a 0. So these views
    have such lines taken out.
    """
    if not (sound := [each for each in _reshaped(code, 0) if scheme.is_sound(each)]):
        return code, 1.0
    leads = []
    for crop, stretch in without_rules(pixels, strip):
        own, *others = likelihoods([crop], [code, *sound], stretch)
        leads.append([each - own for each in others])
    lead, best = max(zip(map(max, zip(*leads, strict=True)), sound, strict=True))
    if lead > 0:
        return best, LEGIBLE
    return code, float(lead < math.log(POSSIBLE))


def _best_guess(
    columns: Sequence[Odds], scheme: Scheme, steady: bool, height: float
) -> tuple[str, float]:
    """Decide on a doubtful reading. Returns the code, and a confidence that is 0 if unreadable.

    A valid variant is accepted if it is likely enough, and ten times as likely as the next. An
    invalid code is reported only if it was read clearly and no plausible misreading explains it.
    """

    def likelihood(code: str) -> float:
        return math.prod(column[symbol] for column, symbol in zip(columns, code, strict=True))

    code = likeliest(columns)
    if scheme.is_valid(code) and _weakest(columns) >= _SURE:
        return code, 1.0
    if sound := valid_variants(columns, scheme.is_sound, PLAUSIBLE):
        rival = max(map(likelihood, sound[1:]), default=0)
        if likelihood(sound[0]) >= max(scheme.least_likelihood, 10 * rival):
            return sound[0], CERTAIN if sound[0] == code else LEGIBLE
    # In small print the recogniser can be sure of the wrong one of a pair.
    may_be_misread = any(map(scheme.is_sound, _reshaped(code, height)))
    may_be_misread = (
        may_be_misread
        or scheme.is_valid(code)
        or bool(valid_variants(columns, scheme.is_sound, POSSIBLE))
    )
    clear = steady and _weakest(columns) >= AGREED and scheme.shape.fullmatch(code)
    return code, 1.0 if clear and not may_be_misread else 0.0


def _weakest(columns: Sequence[Odds]) -> float:
    return min(max(column.values()) for column in columns)


def _reshaped(code: str, height: float) -> Iterable[str]:
    """The code with one character replaced by each look-alike, for print of this height."""
    pairs = _ALIKE_WHEN_SMALL * (height < _CLEAR_PRINT) + _ALIKE_WHEN_TINY * (height < _TINY_PRINT)
    for index, character in enumerate(code):
        lookalikes = (pair.replace(character, "") for pair in pairs if character in pair)
        yield from (code[:index] + lookalike + code[index + 1 :] for lookalike in lookalikes)


def _longest_run(spelled: list[Spelling], lengths: Sequence[int]) -> list[Spelling]:
    """A duplicate has a mark such as "1-1" after its code, whose first figure is left out."""
    text = "".join(each.best for each in spelled)
    if not (run := max(re.finditer("[^?]+", text), key=lambda each: len(each[0]), default=None)):
        return []
    marked = re.match(r"\?[0-9]{1,2}(?![0-9])", text[run.end() :]) and len(run[0]) - 1 in lengths
    return spelled[run.start() : run.end() - bool(marked)]


def _box_of(strip: Strip, run: Sequence[Spelling]) -> Box:
    margin = (run[-1].position - run[0].position) / len(run)
    return strip.part(max(0, run[0].position - margin), min(1, run[-1].position + margin)).box
