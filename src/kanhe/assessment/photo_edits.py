"""Telling whether the text on one photograph was changed, and where."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec

from kanhe.documents.geometry import Box, overlap
from kanhe.documents.same_photo import Match, Signature, compare
from kanhe.documents.transcript import Transcript

_MOST_BOXES = 5


class Printed(NamedTuple):
    """A legible field. Its box is in the pixels of the signature."""

    value: str
    box: Box
    certain: bool


class Photo(msgspec.Struct, frozen=True):
    """A document's picture, and the text that was read on it."""

    signature: Signature
    corner: tuple[int, int]
    """Where the part of the page that the signature describes begins."""
    fields: dict[str, Printed]

    @classmethod
    def of(cls, transcript: Transcript) -> Self | None:
        """None if the picture has nothing by which to recognise it."""
        if not (transcript.signature and transcript.signature.views):
            return None
        left, top = transcript.corner
        fields = {
            name: Printed(field.value, _moved(field.box, -left, -top), field.certain)
            for name, field in transcript.document.fields.items()
            if field.legible
        }
        return cls(transcript.signature, transcript.corner, fields)

    def edits(self, earlier: Self) -> list[Box] | None:
        """The main places on this page where the text differs. None if it is another photograph."""
        if not (match := compare(self.signature, earlier.signature)):
            return None
        boxes = list(dict.fromkeys(self._edited_fields(earlier, match)))
        return [_moved(box, *self.corner) for box in boxes[:_MOST_BOXES]]

    def _edited_fields(self, earlier: Self, match: Match) -> Iterator[Box]:
        """Two readings of one text often differ, so a second sign of the change is needed."""
        for name in self.fields | earlier.fields:
            new, old = self.fields.get(name), earlier.fields.get(name)
            if new and old and new.value == old.value:
                continue
            places = [new.box] if new else []
            places += [match.on_new_page(old.box)] if old else []
            rewritten = new and old and overlap(*places) > 0 and _no_misreading(name, new, old)
            if rewritten or any(_touches(ink, box) for ink in match.boxes for box in places):
                yield places[0]


def _touches(ink: Box, field: Box) -> bool:
    """The edge of a box around a neighbouring line does not count."""
    return max(overlap(ink, field), overlap(field, ink)) > 0.35


def _no_misreading(name: str, new: Printed, old: Printed) -> bool:
    """Whether the text alone shows an edit. The ink does not, if the new text is as dense."""
    if not (new.certain and old.certain) or name == "scope":  # Its lines are often mixed up.
        return False
    shorter = min(len(new.value), len(old.value))  # A reading may lack a line.
    blocks = difflib.SequenceMatcher(None, new.value, old.value, False).get_matching_blocks()
    differing = shorter - sum(block.size for block in blocks)
    # A credit code has a check digit, so it is seldom misread in two places.
    return differing >= (2 if name == "credit_code" else max(2, shorter / 4))


def _moved(box: Box, across: int, down: int) -> Box:
    left, top, right, bottom = box
    return left + across, top + down, right + across, bottom + down
