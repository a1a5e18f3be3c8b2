"""Reading a form that has a title, and each value to the right of its label."""

import re
from collections.abc import Callable, Mapping

from kanhe.documents.document import Fields
from kanhe.documents.reading.page_text import PageText, label
from kanhe.documents.reading.paragraphs import paragraph
from kanhe.documents.reading.text_reading import read_date, read_words

_ANYTHING = re.compile("^:?(.+)")


def labelled_form(
    title: str, *, text: Mapping[str, str], dates: Mapping[str, str] | None = None
) -> Callable[[PageText], Fields | None]:
    """Make the `read` of a `Kind`, for a form that has each value to the right of its label.

    Args:
        title: The form's title. The page must have it, and at least one of the labels.
        text: The printed label of each field that is text. A value may wrap.
        dates: The printed label of each field that is a date. Its value is in ISO format.

    Example:
        read = labelled_form("卫生许可证", text={"name": "单位名称"})
    """
    heading = re.compile(f"^.{{0,2}}{label(title).pattern}.{{0,4}}$")
    headings = {name: label(each) for name, each in {**text, **(dates or {})}.items()}
    labels = re.compile("|".join(each.pattern for each in headings.values()))

    def read(page_text: PageText) -> Fields | None:
        if not (page_text.has(heading) and page_text.has(labels)):
            return None
        fields: Fields = {}
        for name, pattern in reversed(headings.items()):
            if name in text:
                field = read_words(
                    filter(None, [paragraph(page_text, pattern, labels, fields.values())]),
                    _ANYTHING,
                )
            else:
                field = read_date(page_text.values(pattern, labels))
            fields = ({name: field} if field else {}) | fields
        return fields

    return read
