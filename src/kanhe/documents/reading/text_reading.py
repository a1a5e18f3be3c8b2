"""Reading words and dates, with further readings where the first is doubtful."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from kanhe.documents.document import INDEFINITE, Field, Fields
from kanhe.documents.ocr.recognition import Glyph, read
from kanhe.documents.ocr.views import views
from kanhe.documents.reading.page_text import Passage, Span, tidy
from kanhe.documents.values.dates import DATE, ENDLESS, date_of
from kanhe.documents.values.names import PERSON, tidy_name

_WHOLE_DATE = re.compile(r"[0-9]{4}\D[0-9]{2}\D[0-9]{2}(?![0-9])")
_CLEAR, _CLEAR_HEIGHT, _VIEWS = 0.97, 16, 4


def careful_glyphs(passage: Passage) -> list[Glyph]:
    return [glyph for span in passage for glyph in _careful(span)]


def read_words(passages: Iterable[Passage], pattern: re.Pattern[str]) -> Field | None:
    """The first group of `pattern`, in the first passage that has it."""
    for passage in islice(passages, 4):
        glyphs = careful_glyphs(passage)
        if found := pattern.search(_text(glyphs)):
            return _field(tidy_name(found[1]), passage, glyphs[slice(*found.span(1))])
    return None


def read_person(passages: Iterable[Passage]) -> Field | None:
    return read_words(passages, PERSON)


def skim_words(passages: Iterable[Passage]) -> Field | None:
    """The first passage as first read, for fields that decide nothing by themselves."""
    passage = next((each for each in passages if len(each.text) > 1), None)
    if passage is None:
        return None
    return _field(passage.text, passage, [glyph for span in passage for glyph in span.glyphs])


def read_date(passages: Iterable[Passage]) -> Field | None:
    for passage in islice(passages, 4):
        if dates := _dates(passage, careful_glyphs(passage)):
            return dates[0][1]
    return None


def read_term(passages: Iterable[Passage]) -> Fields:
    """`valid_from` and `valid_until`, as far as they are printed."""
    for passage in islice(passages, 3):
        glyphs = careful_glyphs(passage)
        text, dates = _text(glyphs), _dates(passage, glyphs)
        ends = [field for _, field in dates]
        if len(dates) < 2 and (endless := ENDLESS.search(text)):
            # Rows of asterisks are read with little confidence, and any of them means the same.
            ends.append(Field(INDEFINITE, passage.box, (1.0,)))
            if dates and endless.start() < dates[0][0]:
                continue
        if len(ends) >= 2:
            return {"valid_from": ends[0], "valid_until": ends[1]}
        if ends:
            until = not dates or "至" in text[: dates[0][0]]
            return {"valid_until" if until else "valid_from": ends[0]}
    return {}


def _dates(passage: Passage, glyphs: Sequence[Glyph]) -> list[tuple[int, Field]]:
    dates = []
    for found in DATE.finditer(_text(glyphs)):
        if date := date_of(found):
            digits = [glyph for part in (1, 2, 3) for glyph in glyphs[slice(*found.span(part))]]
            dates.append((found.start(), _field(date.isoformat(), passage, digits)))
    return dates


def _careful(span: Span) -> list[Glyph]:
    """Read several views of the span unless the first reading is clear, and vote per character.

    Only readings of the most common length vote. If they are no majority, confidence is lowered.
    """
    clear = _CLEAR if span.line.height >= _CLEAR_HEIGHT else 0.995
    # Skimming squeezes the line, and may merge a doubled digit. In a whole date, none is lost.
    readings = [] if re.search("[0-9A-Za-z]", _WHOLE_DATE.sub("", span.text)) else [span.glyphs]
    extra_views = islice(views(span.line.pixels, span.strip), _VIEWS + 1 - len(readings))
    for crop, stretch in extra_views:
        if len(readings) == 1 and all(
            g.confidence >= clear or g.character in "()*" for g in readings[0]
        ):
            break
        if len(readings) == 3 and len({_text(each) for each in readings}) == 1:
            break
        readings.append(tidy(read(crop, 0.85 * stretch)))
    length = Counter(map(len, readings)).most_common(1)[0][0]
    agreeing = [each for each in readings if len(each) == length]
    share = 1.0 if 2 * len(agreeing) > len(readings) else 0.7
    return [_vote(column, share) for column in zip(*agreeing, strict=True)]


def _vote(column: Sequence[Glyph], share: float) -> Glyph:
    """The character with the most confidence in total. Disagreement lowers its confidence."""
    support: dict[str, float] = defaultdict(float)
    for glyph in column:
        support[glyph.character] += glyph.confidence / len(column)
    winner = max(support, key=support.__getitem__)
    return Glyph(winner, support[winner] * share, column[0].position)


def _text(glyphs: Sequence[Glyph]) -> str:
    return "".join(glyph.character for glyph in glyphs)


def _field(value: str, passage: Passage, glyphs: Sequence[Glyph]) -> Field:
    # The spellings of a middle dot share the recogniser's confidence between them.
    sure = tuple(round(g.confidence, 3) if g.character.isalnum() else 1.0 for g in glyphs)
    return Field(value, passage.box, sure)
