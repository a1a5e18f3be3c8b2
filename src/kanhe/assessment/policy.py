"""The operator's rules: required documents, thresholds, and what each finding does."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import msgspec

from kanhe._base.errors import SettingError
from kanhe._base.formats import load_edited
from kanhe._base.validation import check_fields
from kanhe.assessment import rules
from kanhe.assessment.reasons import CHECKS
from kanhe.assessment.result import Decision
from kanhe.assessment.rules import RULES
from kanhe.documents.checks.marks import WATERMARKS
from kanhe.documents.findings import Effect, RawFinding, Skipped
from kanhe.documents.kinds import OTHER, kind_names
from kanhe.documents.rules import SPECIMEN_CODES

_Threshold = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The rules that turn findings and a risk into a decision.

    The values are checked when the policy is built.

    Args:
        format: The version of the policy file's format. It is always 1.
        required: The kinds of document that a submission must have. A nested tuple asks for any one
            of its kinds.
        review_threshold: A risk above this leads to "review". The default is the model's own, from
            `kanhe calibrate`, or else 0.5.
        reject_threshold: A risk above this leads to "reject". By default no risk does.
        trust_synthetic_model: Whether a model trained on synthetic data may change decisions.
        effects: Overrides what a finding does. It maps a finding's code to "none", "resubmit",
            "review" or "reject".
        unchecked: The same for checks that could not run. It maps a check's name to an effect.
        registry_complete: Whether the registry lists every business, so that absence counts.
        platform_names: This platform's names. A watermark "only for ..." that has one is honest.
        allow_specimens: Whether to pass over what marks a document as a specimen. It is for demos.

    Example:
        policy = kanhe.Policy(
            required=("business_licence", ("id_card_front", "passport")),
            effects={"expired": "reject"},
        )
    """

    format: Literal[1] = 1
    required: tuple[str | tuple[str, ...], ...] = ()
    """Kinds of document. A nested list asks for any one of its kinds."""
    review_threshold: _Threshold | None = None
    """By default the one from `kanhe calibrate`, or else 0.5."""
    reject_threshold: _Threshold | None = None
    trust_synthetic_model: bool = False
    effects: dict[str, Effect] = {}
    unchecked: dict[str, Effect] = {}
    registry_complete: bool = False
    platform_names: tuple[Annotated[str, msgspec.Meta(min_length=2)], ...] = ()
    allow_specimens: bool = False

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
        if unknown := self.unchecked.keys() - CHECKS:
            raise SettingError(f"{min(unknown)!r} is not a check; use one of {', '.join(CHECKS)}")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read and check a policy file.

        Args:
            path: A TOML file, whose keys are the arguments of `Policy`.

        Example:
            policy = kanhe.Policy.load("policy.toml")
        """
        return load_edited(Path(path), cls, "the policy", msgspec.toml.decode)

    def missing(self, kinds: set[str]) -> Iterator[RawFinding]:
        """Yield a finding for each missing required document, and one if no kind was recognised.

        Args:
            kinds: The kinds of document found in the submission.

        Example:
            codes = [finding.code for finding in policy.missing({"passport"})]
        """
        if kinds == {OTHER}:
            yield rules.NO_KNOWN_DOCUMENT()
        for choice in self._choices():
            if kinds.isdisjoint(choice):
                yield rules.DOCUMENT_MISSING(detail=" / ".join(choice))

    def excuses(self, finding: RawFinding) -> bool:
        """Return whether this policy makes a finding no finding at all.

        Args:
            finding: A finding of a document.

        Example:
            kept = [each for each in findings if not policy.excuses(each)]
        """
        if finding.code in WATERMARKS:
            wording = finding.detail.casefold()
            return any("".join(each.split()).casefold() in wording for each in self.platform_names)
        return self.allow_specimens and finding.code in SPECIMEN_CODES

    def decide(
        self,
        codes: Iterable[str],
        risk: float | None,
        *,
        failed: bool,
        crashed: bool = False,
        model_threshold: float | None = None,
        skipped: Iterable[Skipped] = (),
    ) -> Decision:
        """Return the strongest decision that the findings, the risk or a failure lead to.

        Args:
            codes: The codes of the submission's findings.
            risk: The model's risk, or None if no model takes part in the decision.
            failed: Whether a file or a manifest row could not be read. That leads to "resubmit".
            crashed: Whether that failure was a crash or a timeout. That leads to "review" instead.
            model_threshold: The model's review threshold, used if the policy sets none.
            skipped: The checks that could not run.

        Example:
            kanhe.Policy().decide(["expired"], 0.1, failed=False)  # "resubmit"
        """
        effects = {self.effects.get(code, RULES[code].effect) for code in codes}
        effects |= {self.unchecked.get(check, reason.effect) for check, reason in skipped}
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
