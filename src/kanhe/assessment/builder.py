"""Putting an examined case into the words and the shape of an assessment."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kanhe.assessment.edits import EDIT_CODES, edit_signs
from kanhe.assessment.policy import KIND_MISMATCH, Policy
from kanhe.assessment.result import AssessedDocument, Assessment, Finding, ModelUsed, Unchecked
from kanhe.documents.findings import RULES, Language, Sign
from kanhe.documents.geometry import Box, clipped
from kanhe.documents.kinds import OTHER
from kanhe.documents.transcript import Transcript
from kanhe.features.pipeline.extractor import Case, Item
from kanhe.model.calibration import Calibration
from kanhe.model.detections import Inspection
from kanhe.model.file import ModelFile


@dataclass(frozen=True)
class Judge:
    policy: Policy
    model: ModelFile | None = None
    language: Language = "en"

    def __call__(self, case: Case, verdicts: Sequence[tuple[float, Inspection]] = ()) -> Assessment:
        """With a model, `verdicts` has the risk and the inspection of each document."""
        risks = [round(risk, 6) for risk, _ in verdicts]
        documents = [
            self._document(item, [*signs, *_wrong_kind(item, case), *self._edits(seen)], risk)
            for item, signs, risk, seen in itertools.zip_longest(
                case.items, case.checks.by_document, risks, (each for _, each in verdicts)
            )
        ]
        missing = self.policy.missing({each.kind for each in documents}) if documents else ()
        findings = [self._finding(sign) for sign in (*case.checks.signs, *missing)]
        codes = [
            each.code
            for part in (findings, *(d.findings for d in documents))
            for each in part
            if not self._is_advice(each.code)
        ]
        risk, used = max(risks, default=None), self._model_used()
        decision = self.policy.decide(
            codes,
            risk if used and used.decides else None,
            failed=case.error is not None,
            crashed=case.crashed,
            model_threshold=self._calibration.review_threshold,
        )
        unchecked = [Unchecked(*each) for each in case.checks.skipped] if documents else []
        return Assessment(
            _text(case.submission.id),
            decision,
            risk,
            case.error and _text(case.error),
            findings,
            documents,
            [*unchecked, *self._unseen([each for _, each in verdicts])],
            used,
        )

    @property
    def _calibration(self) -> Calibration:
        return self.model.card.calibration if self.model else Calibration()

    def _edits(self, inspection: Inspection | None) -> Iterator[Sign]:
        threshold = self._calibration.edit_threshold
        if inspection and threshold is not None:
            yield from edit_signs(inspection, threshold)

    def _unseen(self, inspections: list[Inspection]) -> Iterator[Unchecked]:
        if self.model is None:
            yield Unchecked("model", "no model was given, so only the checks ran")
        elif self._calibration.edit_threshold is None:
            yield Unchecked("edits", "the model has no threshold for them, so it gives only a risk")
        elif not all(each.complete for each in inspections):
            yield Unchecked(
                "edits", "a page has much text, and some outside its fields was left out"
            )

    def _is_advice(self, code: str) -> bool:
        """A finding from a model that may not decide."""
        used = self._model_used()
        return code in EDIT_CODES and not (used and used.decides)

    def _model_used(self) -> ModelUsed | None:
        if self.model is None:
            return None
        card = self.model.card
        decides = self.policy.trust_synthetic_model or not card.synthetic
        protection = card.federated.protection if card.federated else None
        return ModelUsed(self.model.digest, card.synthetic, decides, protection)

    def _document(self, item: Item, signs: list[Sign], risk: float | None) -> AssessedDocument:
        transcript, document = item.transcript, item.transcript.document
        fields = {name: field.value for name, field in document.fields.items() if field.legible}
        findings = [
            self._finding(sign, sign.box and in_file(sign.box, transcript)) for sign in signs
        ]
        name = _text(item.upload.name)
        return AssessedDocument(name, transcript.page, document.kind, risk, fields, findings)

    def _finding(self, sign: Sign, box: Box | None = None) -> Finding:
        rule = RULES[sign.code]
        severity = "info" if self._is_advice(sign.code) else rule.severity
        return Finding(rule.code, severity, rule.message(sign, self.language), box)


def _wrong_kind(item: Item, case: Case) -> list[Sign]:
    expected = item.upload.kind
    read = {each.transcript.document.kind for each in case.items if each.upload == item.upload}
    wrong = item.place == 0 and expected not in (None, OTHER, *read)
    return [KIND_MISMATCH(detail=expected)] if wrong else []


def in_file(box: Box, transcript: Transcript) -> Box:
    left, top, right, bottom = (
        round(edge * transcript.scale) for edge in clipped(box, *transcript.size)
    )
    return left, top, right, bottom


def _text(name: str) -> str:
    """A file name need not be valid Unicode, and JSON must be."""
    return name.encode(errors="replace").decode()
