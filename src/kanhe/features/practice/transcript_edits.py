"""How a practice edit would change a page's transcript. This saves running OCR again."""

import datetime
from collections.abc import Iterable

from msgspec.structs import replace
from numpy.random import Generator

from kanhe.documents.document import Field
from kanhe.documents.transcript import Transcript
from kanhe.features.practice.samples import Change

_CAREFUL_SHARE = 0.3  # The share of forgers who keep checksums, dates and wording valid.
_GARBLED_SHARE = 0.15  # The share of the other edits that make the field unreadable.


def changed(transcript: Transcript, changes: Iterable[Change], rng: Generator) -> Transcript:
    fields = dict(transcript.document.fields)
    for name, old, new in changes:
        if name not in fields or rng.random() < _CAREFUL_SHARE:
            continue
        field = fields.pop(name)
        if rng.random() > _GARBLED_SHARE:
            fields[name] = replace(field, value=_changed_value(field, old, new, rng))
    return replace(transcript, document=replace(transcript.document, fields=fields))


def _changed_value(field: Field, old: str, new: str, rng: Generator) -> str:
    try:
        date = field.date
    except ValueError:
        # Codes and names keep their length, which their checks rely on.
        return field.value.replace(old, (new + old)[: len(old)], 1)
    if not 1900 < date.year < 2200:
        return field.value
    return (date + datetime.timedelta(int(rng.integers(-2000, 6000)))).isoformat()
