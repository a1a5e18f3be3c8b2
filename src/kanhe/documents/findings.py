"""What a finding is, and a check that could not run. `rules.py` and `reasons.py` list them."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from kanhe._base.languages import Language as Language
from kanhe.documents.geometry import Box
from kanhe.documents.glossary import term

Severity = Literal["info", "low", "high"]
Effect = Literal["none", "resubmit", "review", "reject"]
_SEPARATORS = {", ": "、", " / ": "或"}


class RawFinding(msgspec.Struct, frozen=True):
    """A finding before it gets its message and severity."""

    code: str
    box: Box | None = None
    detail: str = ""
    other_submission: str | None = None
    """For a finding of reuse, the submission that came first."""


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    english: str
    chinese: str
    resubmit: bool = False
    review: bool = False
    """Whether a person must look at it, although it may have an honest cause."""

    def __call__(self, box: Box | None = None, detail: object = "") -> RawFinding:
        return RawFinding(self.code, box, str(detail))

    @property
    def effect(self) -> Effect:
        """What it does to the decision unless a policy says otherwise."""
        return (
            "review"
            if self.severity == "high" or self.review
            else "resubmit"
            if self.resubmit
            else "none"
        )

    def message(self, finding: RawFinding, language: Language) -> str:
        if language != "zh":
            return self.english.format(finding.detail)
        parts = re.split("(, | / )", finding.detail)
        if finding.other_submission or all(term(each, "zh") == each for each in parts):
            return self.chinese.format(finding.detail)
        words = "".join(_SEPARATORS.get(each) or term(each, "zh") for each in parts)
        # Only Latin text has spaces around it in a Chinese sentence.
        return re.sub(r" ?\{\} ?", "{}", self.chinese).format(words)


@dataclass(frozen=True)
class Reason:
    """Why a check could not run."""

    english: str
    chinese: str
    effect: Effect = "none"
    """What it does to the decision unless a policy says otherwise."""

    def __call__(self, check: str) -> "Skipped":
        return Skipped(check, self)

    def message(self, language: Language) -> str:
        return self.chinese if language == "zh" else self.english


class Skipped(NamedTuple):
    check: str
    reason: Reason
