"""Turning a submission's checks and scores into an assessment, under a policy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kanhe._base.languages import in_language
from kanhe.assessment import reasons, rules
from kanhe.assessment.pipeline import Scores
from kanhe.assessment.policy import Policy
from kanhe.assessment.redaction import hidden_boxes
from kanhe.assessment.result import (
    AssessedDocument,
    Assessment,
    FieldDetail,
    Finding,
    ModelUsed,
    TextLine,
    Unchecked,
)
from kanhe.assessment.rules import EDIT_CODES, RULES
from kanhe.documents.findings import Language, RawFinding, Reason, Skipped
from kanhe.documents.geometry import Box, clipped
from kanhe.documents.kinds import OTHER
from kanhe.documents.transcript import Transcript
from kanhe.features.pipeline.extracted import ExtractedDocument, ExtractedSubmission
from kanhe.model.base import is_base
from kanhe.model.calibration import Calibration


class PlatformFindings(NamedTuple):
    """The results of checks against what the platform has seen before, such as reuse."""

    by_document: Sequence[Sequence[RawFinding]] = ()
    unchecked: Sequence[Skipped] = ()

    @classmethod
    def joined(cls, *parts: "PlatformFindings") -> "PlatformFindings":
        columns = zip(*(each.by_document for each in parts if each.by_document), strict=True)
        by_document = [[finding for found in column for finding in found] for column in columns]
        return cls(by_document, [skipped for each in parts for skipped in each.unchecked])


@dataclass(frozen=True)
class AssessmentBuilder:
    extracted: ExtractedSubmission
    scores: Scores | None
    """None if only the checks ran."""
    policy: Policy
    language: Language = "en"
    platform: PlatformFindings = PlatformFindings()  # noqa: RUF009 (it is immutable)
    why_no_model: Reason = reasons.NO_MODEL

    def build(self) -> Assessment:
        checks, failures = self.extracted.checks, self.extracted.failures
        documents = [self._document(number) for number in range(len(self.extracted.documents))]
        missing = self.policy.missing({each.kind for each in documents}) if documents else ()
        findings = [self._with_message(each) for each in (*checks.findings, *missing)]
        codes = [
            each.code
            for part in (findings, *(document.findings for document in documents))
            for each in part
            if not self._is_advice(each.code)
        ]
        risk = max((each.risk for each in documents if each.risk is not None), default=None)
        skipped = [*checks.skipped, *self.platform.unchecked] if documents else []
        skipped += self._unchecked_by_model()
        decision = self.policy.decide(
            codes,
            risk if self._model_decides else None,
            failed=failures.error is not None,
            crashed=failures.crashed,
            model_threshold=self._calibration.review_threshold,
            skipped=skipped,
        )
        return Assessment(
            _valid_text(self.extracted.submission.id),
            decision,
            risk,
            failures.error and _valid_text(in_language(failures.error, self.language)),
            findings,
            documents,
            [Unchecked(check, reason.message(self.language)) for check, reason in skipped],
            self._model_used(),
        )

    @property
    def _calibration(self) -> Calibration:
        return self.scores.model.card.calibration if self.scores else Calibration()

    @property
    def _model_decides(self) -> bool:
        if self.scores is None:
            return False
        return self.policy.trust_synthetic_model or not self.scores.model.card.synthetic

    def _is_advice(self, code: str) -> bool:
        """Whether it is a finding from a model that may not decide."""
        return code in EDIT_CODES and not self._model_decides

    def _model_used(self) -> ModelUsed | None:
        if self.scores is None:
            return None
        model, card = self.scores.model, self.scores.model.card
        protection = card.federated.protection if card.federated else None
        return ModelUsed(
            model.digest, card.synthetic, self._model_decides, protection, is_base(model)
        )

    def _unchecked_by_model(self) -> Iterator[Skipped]:
        if self.scores is None:
            yield self.why_no_model("model")
        elif self._calibration.edit_threshold is None:
            yield reasons.NO_THRESHOLD("edits")
        elif not all(each.complete for each in self.scores.detections):
            yield reasons.MUCH_TEXT("edits")

    def _document(self, number: int) -> AssessedDocument:
        extracted = self.extracted.documents[number]
        transcript, document = extracted.transcript, extracted.transcript.document
        found = [
            *self.extracted.checks.by_document[number],
            *(self.platform.by_document[number] if self.platform.by_document else ()),
            *self._wrong_kind(extracted),
            *self._edits(number),
        ]
        fields = {name: field for name, field in document.fields.items() if field.legible}
        return AssessedDocument(
            _valid_text(extracted.upload.name),
            transcript.page,
            document.kind,
            round(self.scores.risks[number], 6) if self.scores else None,
            {name: field.value for name, field in fields.items()},
            [
                self._with_message(each, each.box and in_file(each.box, transcript))
                for each in found
                if not self.policy.excuses(each)
            ],
            {
                name: FieldDetail(in_file(field.box, transcript), field.confidence)
                for name, field in fields.items()
            },
            [
                TextLine(line.value, in_file(line.box, transcript), line.confidence)
                for line in document.text
            ],
            turns=transcript.turns,
            hidden_boxes=[in_file(box, transcript) for box in hidden_boxes(transcript)],
        )

    def _wrong_kind(self, document: ExtractedDocument) -> Iterator[RawFinding]:
        same_file = (each for each in self.extracted.documents if each.upload == document.upload)
        read = {each.transcript.document.kind for each in same_file}
        if document.place == 0 and (expected := document.upload.kind) not in (None, OTHER, *read):
            yield rules.KIND_MISMATCH(detail=expected)

    def _edits(self, number: int) -> Iterator[RawFinding]:
        """Findings from the edit detector, the most suspicious first."""
        if self.scores and (threshold := self._calibration.edit_threshold) is not None:
            for logit, box, picture in self.scores.detections[number].suspects:
                if logit > threshold:
                    yield (rules.PICTURE_EDITED if picture else rules.TEXT_EDITED)(box)

    def _with_message(self, finding: RawFinding, box: Box | None = None) -> Finding:
        rule = RULES[finding.code]
        severity = "info" if self._is_advice(finding.code) else rule.severity
        message = rule.message(finding, self.language)
        return Finding(rule.code, severity, message, box, finding.other_submission)


def in_file(box: Box, transcript: Transcript) -> Box:
    """Scale a box from the page's working resolution to the file's, which may be higher."""
    left, top, right, bottom = (
        round(edge * transcript.scale) for edge in clipped(box, *transcript.size)
    )
    return left, top, right, bottom


def _valid_text(name: str) -> str:
    """Replace invalid Unicode, which a file name may hold and JSON may not."""
    return name.encode(errors="replace").decode()
