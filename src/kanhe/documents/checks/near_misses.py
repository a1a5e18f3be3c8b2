"""The names in a submission that nearly match another, and so are worth reading again."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kanhe.documents.document import Document
from kanhe.documents.reading.second_reading import is_near
from kanhe.documents.values.names import name_match, tidy_name, typed

_NAMES = ("name", "representative")


class NearMiss(NamedTuple):
    document: int
    field: str
    expected: str


def near_misses(documents: Sequence[Document], known: Iterable[str | None]) -> Iterator[NearMiss]:
    """`known` names were typed or looked up. They go before those on other documents."""
    exact = [
        tidy_name("".join(unicodedata.normalize("NFKC", each).split())) for each in known if each
    ]
    exact += [
        field.value
        for each in documents
        for name in _NAMES
        if (field := each.fields.get(f"qr_{name}"))
    ]
    for number, document in enumerate(documents):
        elsewhere = [
            field.value
            for each in documents
            for name in _NAMES
            if each is not document and (field := each.legible(name))
        ]
        for name in _NAMES:
            if not (field := document.fields.get(name)) or not field.strips:
                continue
            for expected in dict.fromkeys([*exact, *elsewhere]):
                if is_near(field.value, expected) and name_match(field, typed(expected)) != "same":
                    yield NearMiss(number, name, expected)
                    break
