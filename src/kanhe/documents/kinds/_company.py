"""The name and the credit code of a business, which licences and certificates print."""

import datetime
import re
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from kanhe.documents import rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import Pixels, Strip
from kanhe.documents.ocr.detection import detect_within
from kanhe.documents.reading import code_reading, qr
from kanhe.documents.reading.page_text import Line, PageText, Passage
from kanhe.documents.reading.second_reading import read_again
from kanhe.documents.reading.text_reading import read_person, read_words
from kanhe.documents.values import identifiers, places
from kanhe.documents.values.marks import is_mark
from kanhe.documents.values.names import HAN, name_match

CREDIT_CODE = code_reading.Scheme(
    code_reading.ALPHANUMERIC,
    (18,),
    identifiers.is_credit_code,
    re.compile(r"(?=(.*[0-9]){7})[0-9A-Z]{18}"),
    corroborates=identifiers.has_organisation_code,
    least_likelihood=0.05,
)
NAME_ENDING = re.compile(
    r"(公司|[厂店部社馆场行院所站坊吧铺庄楼厅城园摊处队堂校]|中心|企业|工作室|超市|\([^()]{2,6}\))$"
)
ENTITY_TYPE = re.compile(
    r"^.{0,3}?(有限责任(分?公司)|股份有限公司|个体工商户?|个人独资企业|合伙企业|商事主体|所有制)"
    r"|^型|^有限公司\(|^(其他|一人)有限|^分公司\(|^农民专业合作(社|经济)"
)

_NAME = re.compile(rf"^[^{HAN}A-Za-z0-9]*([{HAN}A-Za-z0-9][{HAN}A-Za-z0-9()·•.&-]{{2,}}[{HAN})])")
_ONLY_AN_ENDING = re.compile(r".?(?:股份)?(?:有限)?(?:责任)?分?公司|.?(?:经营部|合作社|合伙企业)")
_AFTER_THE_NAME = re.compile("公司(.{3,})$")
_KNOWN_PLACE = 6.0  # The log of how much likelier the code's own place is than a look-alike.
_CODE_RUN = re.compile(r"[0-9A-Za-z]{10,}")
_SERIAL = re.compile(r"编号|No|N[º°9]|http|www")


def code_places(page_text: PageText, heading: re.Pattern[str]) -> Iterator[tuple[Pixels, Strip]]:
    """Where the code headed `heading` may be: after the heading, beside it, below or above it."""
    for label in page_text.find(heading):
        line = label.line
        near = [*page_text.beside(line, gap=7)[:2], *page_text.stacked(line.strip, 1, reach=3)[:2]]
        near += page_text.stacked(line.strip, -1)[:1]
        for span in [line.span(label.end), *(other.span() for other in near)]:
            if not _SERIAL.search(span.text) and (code := code_reading.code_in(span)):
                yield page_text.pixels, code.strip
                if code.start:
                    yield page_text.pixels, span.line.strip


def unheaded_code_places(page_text: PageText) -> Iterator[tuple[Pixels, Strip]]:
    for run in page_text.find(_CODE_RUN):
        if not _SERIAL.search(run.line.text) and (13 <= len(run.text) <= 19):
            yield page_text.pixels, run.line.span(run.start).strip


def redetected_code_places(
    page_text: PageText, heading: re.Pattern[str], title: re.Pattern[str]
) -> Iterator[tuple[Pixels, Strip]]:
    """Detect again on a magnified region, as the first pass may miss the code or merge it."""
    regions = []
    for label in page_text.find(heading):
        around = label.line.strip.grown(1, 2.5)
        regions.append(around.part(0, max(1, 22 * label.line.height / around.width)))
    for found in page_text.find(title):  # Upright licences print the code just below the title.
        strip = found.line.strip
        regions.append(
            Strip(*strip.at(0.25 * strip.width, 1.3 * strip.height), *strip.grown(0.5, 0.5)[2:])
        )
    for region in regions[:1]:
        closer = PageText(page_text.pixels, detect_within(page_text.pixels, region))
        for line in [each for each in closer.lines if each.strip.width > 5 * each.height][:8]:
            if not _SERIAL.search(line.text) and (code := code_reading.code_in(line.span())):
                yield page_text.pixels, code.strip
        # Touching lines are still detected as one, so try its upper and lower parts.
        if closer.lines:
            merged = max(closer.lines, key=lambda line: line.height).strip
            for offset in (0.22, 0.1, -0.22):
                x, y = merged.at(0, offset * merged.height)
                yield page_text.pixels, merged._replace(x=x, y=y, height=0.42 * merged.height)


def read_name(
    page_text: PageText,
    passages: Iterable[Passage],
    labels: re.Pattern[str],
    code: Field | None = None,
) -> Field | None:
    whole = (_with_wrapped_lines(page_text, passage, labels) for passage in passages if passage)
    names = [each for each in whole if not ENTITY_TYPE.search(each.text)]
    field = read_words(names, _NAME)
    if field is None or _ONLY_AN_ENDING.fullmatch(field.value) or _has_gap(page_text, names[0]):
        return None
    if (marked := _AFTER_THE_NAME.search(field.value)) and is_mark(marked[1]):
        end = marked.start(1)
        field = replace(field, value=field.value[:end], confidences=field.confidences[:end])
    if code and field.value[:2] not in (towns := places.names_of(code.value[2:8])):
        # Most names begin with the place that the code stands for.
        for town in (each for each in towns if sum(map(str.__ne__, each, field.value)) == 1):
            field = read_again(
                page_text.pixels, field, town + field.value[len(town) :], head_start=_KNOWN_PLACE
            )
    if ending := re.search("(.限|有[很跟银眼恨根艰浪狠])(责任)?公司$", field.value):
        # Only 有限 can stand there, so a smudged character in it is corrected.
        at = ending.start()
        sure = (*field.confidences[:at], 1.0, 1.0, *field.confidences[at + 2 :])
        value = f"{field.value[:at]}有限{field.value[at + 2 :]}"
        field = replace(field, value=value, confidences=sure)
    return field


def read_holder(
    page_text: PageText, passages: Iterable[Passage], labels: re.Pattern[str]
) -> Field | None:
    """The name of a business, or of a person, whose ID number may follow it."""
    passages = list(passages)
    name = read_name(page_text, passages, labels)
    return name if name and NAME_ENDING.search(name.value) else read_person(passages) or name


def check_credit_code(document: Document) -> Iterator[RawFinding]:
    code = document.fields.get("credit_code")
    if code and not identifiers.is_credit_code(code.value):
        founded = document.legible("established")
        early = (
            founded and founded.date.year < 2016 and identifiers.is_early_fujian_code(code.value)
        )
        yield (rules.EARLY_CREDIT_CODE if early else rules.CREDIT_CODE_INVALID)(code.box)


def qr_comparisons(document: Document) -> Iterator[tuple[str, Field, bool]]:
    """For each field that a QR code has too: its name, the code, and whether they differ."""
    for key, scanned in document.fields.items():
        name = key.removeprefix(qr.PREFIX)
        if name == key or not (printed := document.legible(name)):
            continue
        if name in ("name", "representative"):
            if (match := name_match(printed, scanned)) != "unknown":
                yield name, scanned, match == "different"
        elif printed.certain or printed.value == scanned.value:
            yield name, scanned, printed.value != scanned.value


def check_qr_codes(document: Document, as_of: datetime.date) -> Iterator[RawFinding]:
    end = document.fields.get(f"{qr.PREFIX}valid_until")
    if end and end.date < as_of and not document.legible("valid_until"):
        yield rules.EXPIRED(end.box, end.value)  # Taking the printed term out must not pay.
    for name, scanned, differs in qr_comparisons(document):
        if differs:
            yield (
                rules.QR_CODE_MISMATCH(scanned.box)
                if name == "credit_code"
                else rules.QR_FIELD_MISMATCH(scanned.box, name)
            )


def _has_gap(page_text: PageText, passage: Passage) -> bool:
    """Whether characters are missing from the middle of a name, as when they are painted out."""
    line = passage[0].line
    row = [each for each in passage if abs(each.line.middle - line.middle) < line.height / 2]
    places = [
        each.line.left + g.position * each.line.strip.width for each in row for g in each.glyphs
    ]
    steps = np.diff(places)
    if len(steps) > 4 and steps.max() > 2.7 * np.median(steps):
        return True
    rest = page_text.beside(passage[-1].line, gap=6, drift=0.4)[:1]
    return not NAME_ENDING.search(passage.text) and any(each.text.endswith("司") for each in rest)


def _with_wrapped_lines(page_text: PageText, passage: Passage, labels: re.Pattern[str]) -> Passage:
    first = passage[0]
    strip = first.strip

    def continuation(direction: int) -> Line | None:
        for line in page_text.stacked(strip, direction, reach=1.45):
            start = strip.locate(*line.strip.at(-line.strip.width / 2))[0] + strip.width / 2
            alike = abs(start) < 0.8 * strip.height and 0.7 < line.height / strip.height < 1.4
            words = re.fullmatch(rf"[{HAN}()]+", line.text) if alike else None
            if words and not (labels.search(line.text) or is_mark(line.text)):
                return line
        return None

    text = passage.text
    if len(text) >= 10 and (below := continuation(1)):
        # "有限责任公司" below is the next field, unless the name still lacks its ending.
        next_row = ENTITY_TYPE.search(below.text) or any(
            below in page_text.beside(each.line, gap=7, drift=0.5)
            for each in page_text.find(labels)
            if each.line is not first.line
        )
        ends = NAME_ENDING.search(text + below.text)
        completes = ends and not NAME_ENDING.search(text)
        may_go_on = ends or not text.endswith("公司")
        if completes or (may_go_on and not next_row):
            return Passage([*passage, below.span()])
    if (above := continuation(-1)) and len(above.text) >= max(10, len(text)):
        return Passage([above.span(), *passage])
    return passage
