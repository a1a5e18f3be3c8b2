"""Findings from the edit detector."""

from collections.abc import Iterator

from kanhe.documents.findings import Rule, Sign
from kanhe.model.detections import Inspection

TEXT_EDITED = Rule(
    "text_edited",
    "high",
    "This text bears traces of editing.",
    "此处文字有编辑痕迹。",
)
PICTURE_EDITED = Rule(
    "picture_edited",
    "high",
    "This seal or portrait bears traces of editing.",
    "此处印章或人像有编辑痕迹。",
)
EDIT_CODES = frozenset({TEXT_EDITED.code, PICTURE_EDITED.code})


def edit_signs(inspection: Inspection, threshold: float) -> Iterator[Sign]:
    """The most suspect first."""
    for logit, box, picture in inspection.suspects:
        if logit > threshold:
            yield (PICTURE_EDITED if picture else TEXT_EDITED)(box)
