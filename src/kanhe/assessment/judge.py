"""Putting an examined case into the words and the shape of an assessment."""

from collections.abc import Sequence
from dataclasses import dataclass

from kanhe.assessment.policy import KIND_MISMATCH, Policy
from kanhe.assessment.result import AssessedDocument, Assessment, Finding, ModelUsed, Unchecked
from kanhe.documents.findings import RULES, Language, Sign
from kanhe.documents.geometry import Box, clipped
from kanhe.documents.kinds import OTHER
from kanhe.features.examiner import Case, Item
from kanhe.features.extraction import Examined
from kanhe.model.file import ModelFile


@dataclass(frozen=True)
class Judge:
    policy: Policy
    model: ModelFile | None = None
    language: Language = "en"

    def __call__(self, case: Case, risks: Sequence[float] | None) -> Assessment:
        rounded = [None] * len(case.items) if risks is None else [round(r, 6) for r in risks]
        documents = [
            self._document(item, [*signs, *_wrong_kind(item, case)], risk)
            for item, signs, risk in zip(case.items, case.checks.by_document, rounded, strict=True)
        ]
        missing = self.policy.missing({each.kind for each in documents}) if documents else ()
        findings = [self._finding(sign) for sign in (*case.checks.signs, *missing)]
        codes = [
            each.code for part in (findings, *(d.findings for d in documents)) for each in part
        ]
        risk = max((each for each in rounded if each is not None), default=None)
        used = self._model_used()
        deciding_risk = risk if used and used.decides else None
        unchecked = [Unchecked(*each) for each in case.checks.skipped] if documents else []
        if used is None:
            unchecked.append(Unchecked("model", "no model was given, so only the checks ran"))
        return Assessment(
            _text(case.submission.id),
            self.policy.decide(codes, deciding_risk, failed=case.error is not None),
            risk,
            case.error and _text(case.error),
            findings,
            documents,
            unchecked,
            used,
        )

    def _model_used(self) -> ModelUsed | None:
        if self.model is None:
            return None
        card = self.model.card
        decides = self.policy.trust_synthetic_model or not card.synthetic
        protection = card.federated.protection if card.federated else None
        return ModelUsed(self.model.digest, card.synthetic, decides, protection)

    def _document(self, item: Item, signs: list[Sign], risk: float | None) -> AssessedDocument:
        examined, document = item.examined, item.examined.document
        fields = {name: field.value for name, field in document.fields.items() if field.legible}
        findings = [
            self._finding(sign, sign.box and _in_file(sign.box, examined)) for sign in signs
        ]
        name = _text(item.upload.name)
        return AssessedDocument(name, examined.page, document.kind, risk, fields, findings)

    def _finding(self, sign: Sign, box: Box | None = None) -> Finding:
        rule = RULES[sign.code]
        return Finding(rule.code, rule.severity, rule.message(sign, self.language), box)


def _wrong_kind(item: Item, case: Case) -> list[Sign]:
    expected = item.upload.kind
    read = {each.examined.document.kind for each in case.items if each.upload == item.upload}
    wrong = item.place == 0 and expected not in (None, OTHER, *read)
    return [KIND_MISMATCH(detail=expected)] if wrong else []


def _in_file(box: Box, examined: Examined) -> Box:
    left, top, right, bottom = (
        round(edge * examined.scale) for edge in clipped(box, *examined.size)
    )
    return left, top, right, bottom


def _text(name: str) -> str:
    """A file name need not be valid Unicode, and JSON must be."""
    return name.encode(errors="replace").decode()
