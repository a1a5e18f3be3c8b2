"""Reading a name again when it nearly matches another, so that a misreading accuses nobody."""

import difflib
from itertools import islice

import numpy as np
from msgspec.structs import replace

from kanhe.documents.document import CERTAIN, LEGIBLE, Field
from kanhe.documents.geometry import Pixels
from kanhe.documents.ocr.recognition import likelihoods
from kanhe.documents.ocr.views import views

_VIEWS = 4
_RULED_OUT = -4.0  # As a log: the other value is under 2% as likely as the one that was read.


def is_near(read: str, expected: str) -> bool:
    """Whether a misreading could be all that the two differ by."""
    changes = _changes(read, expected)
    differing = sum(max(j - i, m - k) for i, j, k, m in changes)
    return 0 < differing <= (1 if len(read) < 3 else 2 if len(read) < 12 else 3)


def read_again(pixels: Pixels, field: Field, expected: str, head_start: float = 0.0) -> Field:
    """The field after asking, of several views of its pixels, whether they could say `expected`.

    If that fits better, it becomes the value. If it is possible, the characters that differ become
    doubtful. If it is ruled out, they become certain. A `head_start` only ever corrects the value.
    """
    if not field.strips:
        return field
    leads = []
    for view in islice(zip(*(views(pixels, each) for each in field.strips), strict=True), _VIEWS):
        own, other = likelihoods([crop for crop, _ in view], (field.value, expected), view[0][1])
        leads.append(other - own)
    confidences, lead = list(field.confidences), float(np.median(leads))
    if lead + head_start > 0:
        for i, j, k, m in reversed(_changes(field.value, expected)):
            confidences[i:j] = [CERTAIN if lead > 0 else LEGIBLE] * (m - k)
        return replace(field, value=expected, confidences=tuple(confidences))
    if head_start:
        return field
    ruled_out = sorted(leads)[-2] < _RULED_OUT and max(leads) < 0
    for i, j, _, _ in _changes(field.value, expected):
        confidences[i:j] = [
            (max(each, CERTAIN) if each >= LEGIBLE else each) if ruled_out else min(each, LEGIBLE)
            for each in confidences[i:j]
        ]
    return replace(field, confidences=tuple(confidences), confirmed=ruled_out)


def _changes(one: str, other: str) -> list[tuple[int, int, int, int]]:
    opcodes = difflib.SequenceMatcher(None, one, other, False).get_opcodes()
    return [(i, j, k, m) for change, i, j, k, m in opcodes if change != "equal"]
