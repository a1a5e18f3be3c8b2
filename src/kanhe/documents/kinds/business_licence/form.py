"""The form of a business licence: its layout, its emblem and border, and its seal and date."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from kanhe.documents import rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding
from kanhe.documents.form import ornaments
from kanhe.documents.form.issuer import read_authority, read_issue_date
from kanhe.documents.form.seal import Seal, find_seals, has_red_ink
from kanhe.documents.form.sheet import Sheet
from kanhe.documents.kind import found
from kanhe.documents.kinds.business_licence import labels
from kanhe.documents.reading.page_text import Line, PageText, Passage

OLD, VERTICAL, HORIZONTAL, ELECTRONIC = "before 2014", "vertical", "horizontal", "electronic"


def inspect(page_text: PageText, document: Document) -> Document:
    """Add what the form shows to a licence whose text has been read."""
    if len(list(page_text.find(labels.REGISTRY_PAGE))) >= 2:
        return replace(document, findings=(rules.REGISTRY_PAGE(),))
    title = _line(page_text, labels.TITLE)
    headings = [span.line for each in labels.HEADINGS[2:] for span in page_text.find(each)]
    sheet = Sheet.of(
        page_text, title, [*headings, *(each.line for each in page_text.find(labels.ANY))]
    )
    layout, office = _layout(page_text, sheet), _line(page_text, labels.AUTHORITY)
    seals = find_seals(
        page_text.pixels, sheet.seal_area(office), 0.05 * sheet.width, 0.19 * sheet.width
    )
    printed = _printed_authority(page_text, office)
    authority, seal = read_authority(
        page_text, seals, printed, lambda each: sheet.is_place_of_seal(each, office)
    )
    if layout == HORIZONTAL and authority and not seal:
        layout = ELECTRONIC  # It has the office's name in print, in place of a seal.
    issued = read_issue_date(page_text, office, seal, document.fields.values())
    founded = document.legible("established")
    if issued and founded and issued.date.year == founded.date.year and issued.date < founded.date:
        issued = None  # The seal has hidden a figure.
    fields = document.fields | found({"authority": authority, "issued": issued})
    if title and layout == ELECTRONIC:
        fields["medium"] = Field(ELECTRONIC, title.strip.box, (1.0,))
    findings = (*document.findings, *_missing_parts(sheet, layout, seal, office))
    if layout == ELECTRONIC and not (seal or printed):  # Or a few typed words would excuse a seal.
        findings += (rules.FIELD_UNREADABLE(detail="authority"),)
    return replace(document, fields=fields, findings=findings, layout=layout)


def _line(page_text: PageText, pattern: re.Pattern[str]) -> Line | None:
    return max(
        (each.line for each in page_text.find(pattern)), key=lambda each: each.height, default=None
    )


def _printed_authority(page_text: PageText, office: Line | None) -> Passage:
    """The text beside the label, which may be in two rows."""
    beside = page_text.beside(office, gap=3, drift=1.2) if office else []
    spans = [each.span() for each in sorted(beside, key=lambda each: each.middle)]
    rest = next(page_text.find(labels.AUTHORITY), None)
    spans[:0] = [rest.line.span(rest.end)] if rest else []
    return Passage(each for each in spans if len(each.text) > 2)


def _layout(page_text: PageText, sheet: Sheet) -> str:
    """Since 2019 the code is left of the title. Before, it was below and to the right."""
    if page_text.has(labels.ELECTRONIC):
        return ELECTRONIC
    if page_text.has(labels.OLD_TITLE):
        return OLD
    code = _line(page_text, labels.CODE) or _line(page_text, labels.NUMBER)
    if not (sheet.title and code):
        return ""
    below = (code.middle - sheet.title.middle) / sheet.title.height
    if code.right < sheet.title.left + code.height and abs(below) < 0.8:
        return HORIZONTAL
    plain = sheet.title.text.startswith("营业")
    return VERTICAL if plain and below > 0.4 and code.left > sheet.left + 0.25 * sheet.width else ""


def _missing_parts(
    sheet: Sheet, layout: str, seal: Seal | None, office: Line | None
) -> Iterator[RawFinding]:
    """A part is missing only if its place is in the picture. If not, the picture is cropped."""
    emblem, border = ornaments.emblem(sheet), ornaments.border(sheet)
    if not (emblem.found or border.found or (seal and layout == OLD)):
        cropped = not emblem.in_picture and (not sheet.title or ornaments.has_gold_title(sheet))
        yield rules.FORM_CROPPED() if cropped else rules.TYPED_PAGE()
        return
    if not seal and layout != ELECTRONIC:
        if sheet.share_in_picture(place := sheet.seal_place(office)) < 0.96:
            yield rules.FORM_CROPPED()
        # A copier may drop red ink altogether, and a small picture may blur a pale seal's ring.
        elif (emblem.found and not emblem.coloured) or has_red_ink(sheet.page_text.pixels, place):
            yield rules.SEAL_FADED()
        else:
            yield rules.SEAL_MISSING()
    if layout == OLD:  # Its duplicates were plain sheets, with only a seal.
        return
    if not emblem.found:
        yield rules.EMBLEM_MISSING(emblem.box) if emblem.in_picture else rules.FORM_CROPPED()
    elif not emblem.coloured:
        yield rules.PHOTOCOPY()
    elif seal and not seal.red:
        yield rules.SEAL_NOT_RED(seal.box)
    if not border.found and border.in_picture and layout != ELECTRONIC:
        yield rules.BORDER_MISSING()
    if layout in (HORIZONTAL, VERTICAL):
        code = ornaments.qr_code(sheet, at_top=layout == HORIZONTAL, office=office)
        if code.in_picture and not code.found:
            yield rules.QR_CODE_MISSING(code.box)
