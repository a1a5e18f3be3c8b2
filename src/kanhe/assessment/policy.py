"""The operator's rules: required documents, thresholds, and what each finding does."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import msgspec

from kanhe._base.errors import SettingError
from kanhe._base.formats import load_edited
from kanhe._base.validation import check_fields
from kanhe.assessment import rules
from kanhe.assessment.result import Decision
from kanhe.assessment.rules import RULES
from kanhe.documents.findings import Effect, RawFinding
from kanhe.documents.kinds import OTHER, kind_names

_Threshold = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1] = 1
    required: tuple[str | tuple[str, ...], ...] = ()
    """Kinds of document. A nested list asks for any one of its kinds."""
    review_threshold: _Threshold | None = None
    """By default the one from `kanhe calibrate`, or else 0.5."""
    reject_threshold: _Threshold | None = None
    trust_synthetic_model: bool = False
    effects: dict[str, Effect] = {}

    def __post_init__(self) -> None:
        check_fields(self)
        kinds = kind_names()
        if () in self.required:
            raise SettingError("`required` has an empty list, which no submission could satisfy")
        for kind in (kind for choice in self._choices() for kind in choice):
            if kind not in kinds:
                raise SettingError(f"{kind!r} is not a kind; use one of {', '.join(kinds)}")
        if unknown := self.effects.keys() - RULES.keys():
            raise SettingError(f"there is no finding called {min(unknown)!r}")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return load_edited(Path(path), cls, "the policy", msgspec.toml.decode)

    def missing(self, kinds: set[str]) -> Iterator[RawFinding]:
        if kinds == {OTHER}:
            yield rules.NO_KNOWN_DOCUMENT()
        for choice in self._choices():
            if kinds.isdisjoint(choice):
                yield rules.DOCUMENT_MISSING(detail=" / ".join(choice))

    def decide(
        self,
        codes: Iterable[str],
        risk: float | None,
        *,
        failed: bool,
        crashed: bool = False,
        model_threshold: float | None = None,
    ) -> Decision:
        effects = {self.effects.get(code, RULES[code].effect) for code in codes}
        if failed:
            effects.add("review" if crashed else "resubmit")
        thresholds = (self.review_threshold, model_threshold, 0.5)
        if risk is not None and risk > next(each for each in thresholds if each is not None):
            effects.add("review")
        if risk is not None and self.reject_threshold is not None and risk > self.reject_threshold:
            effects.add("reject")
        decisions: tuple[Decision, ...] = get_args(Decision)
        return next((each for each in reversed(decisions) if each in effects), "accept")

    def _choices(self) -> Iterator[tuple[str, ...]]:
        return ((choice,) if isinstance(choice, str) else choice for choice in self.required)
