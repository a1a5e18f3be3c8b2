"""Reading words and dates, with further readings where the first is doubtful."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from kanhe.documents.document import INDEFINITE, LEGIBLE, Field, Fields
from kanhe.documents.geometry import cut
from kanhe.documents.ocr.recognition import Glyph, read, text_of
from kanhe.documents.ocr.views import darkness, views
from kanhe.documents.reading.page_text import Line, PageText, Passage, Span, tidy
from kanhe.documents.values.dates import DATE, ENDLESS, date_of
from kanhe.documents.values.marks import SECURITY_PRINT, is_mark
from kanhe.documents.values.names import PERSON, tidy_name

_WHOLE_DATE = re.compile(r"[0-9]{4}\D[0-9]{2}\D[0-9]{2}(?![0-9])")
_CLEAR, _CLEAR_HEIGHT, _VIEWS = 0.97, 16, 4
_LITTLE_DOUBT, _MOST_DOUBT = 0.03, 0.13  # The share of its characters that may be wrong.
_PALE = 0.65  # As a share of the darkness of the print.
_NAME_OF_A_PERSON = re.compile(
    r".{2,4}|.*[·A-Za-z].*|.*(公司|企业|中心|合伙)|.{5,6}(?<![网站用效市司])"
)
_CLOSING_WORDS = "依法须经批准的项目,经相关部门批准后方可开展经营活动"
_NUMERALS = "0123456789零壹贰叁肆伍陆柒捌玖拾佰仟一二三四五六七八九十百千"
_CURRENCY = r"(?:\(?(?:人民币|美[元圆]|港[元币]|欧元|日元|新台币|英镑)\)?)"
_AMOUNT = re.compile(
    rf"[^{_NUMERALS}人美港欧日(]{{0,2}}({_CURRENCY}?[{_NUMERALS}][{_NUMERALS}.,点万萬亿]*"
    rf"(?:[元圆圓][{_NUMERALS}角分]*|{_CURRENCY}|(?<=[万萬亿])$)[整正]?{_CURRENCY}?[整正]?)"
)
# What the recogniser makes of these characters when it does not expect an amount.
_AS_AMOUNT = dict(
    zip("市式贡貳武任件伯抬恰参柴国园SO", "币贰贰贰贰仟仟佰拾拾叁柒圆圆50", strict=True)
)


def careful_glyphs(passage: Passage) -> list[Glyph]:
    return [glyph for span in passage for glyph in _careful(span)]


def read_words(passages: Iterable[Passage], pattern: re.Pattern[str]) -> Field | None:
    """The first group of `pattern`, in the first passage that has it."""
    for passage in islice(passages, 4):
        glyphs = careful_glyphs(passage)
        if found := pattern.search(text_of(glyphs)):
            return _field(tidy_name(found[1]), passage, glyphs[slice(*found.span(1))])
    return None


def read_person(passages: Iterable[Passage]) -> Field | None:
    """A person's name, or a company's in its place. Longer text has a watermark in it."""
    too_long: list[str] = []
    for passage in filter(None, islice(passages, 4)):
        for part in dict.fromkeys((_dark_name(passage), passage, Passage(passage[:1]))):
            if not (part and (field := read_words([part], PERSON))):
                continue
            # A narrower reading of the same text may end in the middle of the watermark.
            cut_off = len(field.value) > 4 and any(e.startswith(field.value) for e in too_long)
            if _NAME_OF_A_PERSON.fullmatch(field.value) and not (cut_off or is_mark(field.value)):
                return field
            too_long.append(field.value)
    return None


def read_running_text(passage: Passage) -> Field | None:
    """A long value, such as an address. Its confidence is a mean, as one slip does no harm."""
    glyphs = [glyph for span in passage for glyph in _best_reading(span)]
    if len(text := SECURITY_PRINT.sub("", text_of(glyphs)).lstrip(":")) < 2:
        return None
    doubt = _doubt(glyphs) / _MOST_DOUBT
    text = _with_closing_words(text)
    return Field(
        text, passage.box, (round(max(0, 1 - doubt * (1 - LEGIBLE)), 3),), strips=passage.strips
    )


def read_line(line: Line) -> Field | None:
    """A whole line as it is printed, with its spaces."""
    glyphs = read(cut(line.pixels, line.strip))
    text = text_of(glyphs).strip()
    return Field(text, line.strip.box, (round(1 - _doubt(glyphs), 3),)) if text else None


def read_amount(passages: Iterable[Passage]) -> Field | None:
    """A sum of money as it is printed, in words or in figures."""
    for passage in islice(passages, 3):
        glyphs = [
            each._replace(
                character=_AS_AMOUNT[each.character], confidence=max(each.confidence, LEGIBLE)
            )
            if each.character in _AS_AMOUNT
            else each
            for each in careful_glyphs(passage)
        ]
        if found := _AMOUNT.match(text_of(glyphs)):
            # Only the numerals matter. The other words could be nothing else.
            figures = [each for each in glyphs[: found.end()] if each.character in _NUMERALS]
            return _field(found[1], passage, figures)
    return None


def skim_words(passages: Iterable[Passage]) -> Field | None:
    """The first passage as first read, for fields that decide nothing by themselves."""
    passage = next((each for each in passages if len(each.text) > 1), None)
    if passage is None:
        return None
    glyphs = [glyph for span in passage for glyph in span.glyphs if _is_text(glyph)]
    return _field(SECURITY_PRINT.sub("", text_of(glyphs)), passage, glyphs) if glyphs else None


def read_date(passages: Iterable[Passage]) -> Field | None:
    for passage in islice(passages, 4):
        if dates := _dates(passage, careful_glyphs(passage)):
            return dates[0][1]
    return None


def read_term(page_text: PageText, passages: Iterable[Passage]) -> Fields:
    """`valid_from` and `valid_until`, as far as they are printed."""
    for passage in (_with_its_end(page_text, each) for each in islice(passages, 3) if each):
        glyphs = careful_glyphs(passage)
        text, dates = text_of(glyphs), _dates(passage, glyphs)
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


def _dark_name(passage: Passage) -> Passage:
    """A short name, without the paler watermark that is in one line with it. Else nothing."""
    line, start, _ = span = passage[0]
    if len(span.text) < 5 or span.text.isascii():
        return Passage()
    places = range(start, start + len(span.text))
    inks = [darkness(line.pixels, line.span(at, at + 1).strip) for at in places]
    dark = [at for at, ink in zip(places, inks, strict=True) if ink > _PALE * max(inks)]
    if not (2 <= len(dark) <= min(4, len(inks) - 2) and dark[-1] - dark[0] < len(dark)):
        return Passage()
    return Passage([line.span(dark[0], dark[-1] + 1)])


def _with_its_end(page_text: PageText, term: Passage) -> Passage:
    """The end of a term may be printed far to the right of its start, or below it."""
    if len(DATE.findall(term.text)) > 1 or ENDLESS.search(term.text):
        return term
    last = term[-1].line
    for line in (
        *page_text.beside(last, gap=9, drift=0.5),
        *page_text.stacked(term[0].strip, 1, reach=1.8),
    ):
        dated = DATE.match(line.text) or ENDLESS.match(line.text)
        if line.text.startswith("至") or (dated and term.text.endswith("至")):
            return Passage([*term, *page_text.run_on(line.span(), re.compile("(?!)"))])
    return term


def _dates(passage: Passage, glyphs: Sequence[Glyph]) -> list[tuple[int, Field]]:
    dates = []
    for found in DATE.finditer(text_of(glyphs)):
        if date := date_of(found):
            digits = [glyph for part in (1, 2, 3) for glyph in glyphs[slice(*found.span(part))]]
            # The spellings of zero share the recogniser's confidence between them.
            digits = [each for each in digits if each.character not in "〇○零OoО"] or digits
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
        if len(readings) == 3 and len({text_of(each) for each in readings}) == 1:
            break
        readings.append(tidy(read(crop, 0.85 * stretch)))
    length = Counter(map(len, readings)).most_common(1)[0][0]
    agreeing = [each for each in readings if len(each) == length]
    share = 1.0 if 2 * len(agreeing) > len(readings) else 0.7
    return [_vote(column, share) for column in zip(*agreeing, strict=True)]


def _with_closing_words(text: str) -> str:
    """Correct a few misread characters in the sentence that ends most business scopes."""
    length = len(_CLOSING_WORDS)
    for at in range(max(0, len(text) - length - 8), len(text) - length + 1):
        if sum(map(str.__ne__, text[at:], _CLOSING_WORDS)) <= 3:
            return text[:at] + _CLOSING_WORDS + text[at + length :]
    return text


def _best_reading(span: Span) -> list[Glyph]:
    """The surest of up to three readings. Voting would cost too much on long lines."""
    skimmed = span.line.is_read and not re.search("[0-9A-Za-z]", span.text)
    readings = [span.glyphs] if skimmed else []
    for crop, stretch in islice(views(span.line.pixels, span.strip), 3):
        if readings and min(map(_doubt, readings)) < _LITTLE_DOUBT:
            break
        readings.append(tidy(read(crop, 0.75 * stretch)))
    best = max(readings, key=lambda glyphs: sum(each.confidence - 0.3 for each in glyphs))
    return list(filter(_is_text, best))


def _doubt(glyphs: Sequence[Glyph]) -> float:
    doubts = [1 - each.confidence for each in glyphs if each.character.isalnum()]
    return sum(doubts) / len(doubts) if doubts else 1.0


def _is_text(glyph: Glyph) -> bool:
    """Specks are read as symbols such as ☑, which no value holds."""
    return unicodedata.category(glyph.character) != "So"


def _vote(column: Sequence[Glyph], share: float) -> Glyph:
    """The character with the most confidence in total. Disagreement lowers its confidence."""
    support: dict[str, float] = defaultdict(float)
    for glyph in column:
        support[glyph.character] += glyph.confidence / len(column)
    winner = max(support, key=support.__getitem__)
    return Glyph(winner, support[winner] * share, column[0].position)


def _field(value: str, passage: Passage, glyphs: Sequence[Glyph]) -> Field:
    # The spellings of a middle dot share the recogniser's confidence between them.
    sure = tuple(round(g.confidence, 3) if g.character.isalnum() else 1.0 for g in glyphs)
    return Field(value, passage.box, sure, strips=passage.strips)
