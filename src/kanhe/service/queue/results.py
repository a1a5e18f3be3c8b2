"""Storing a case's assessment, with what the platform knows, and sending it on to review."""

import hashlib
import secrets
from typing import get_args

import msgspec

from kanhe._base.languages import Bilingual, in_language
from kanhe.assessment.builder import AssessmentBuilder, PlatformFindings, in_file
from kanhe.assessment.policy import Policy
from kanhe.assessment.redaction import hidden_boxes
from kanhe.assessment.registry_check import check_registry
from kanhe.assessment.result import Assessment
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.findings import Language
from kanhe.features.pipeline.extracted import ExtractedDocument, ExtractedSubmission
from kanhe.service import block_lists
from kanhe.service.queue.reuse_index import reuse_in_store
from kanhe.service.queue.scoring import ScoredCase
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.queries import deliveries, reuse_marks, work_queue
from kanhe.service.storage.records import TO_REVIEW, PagePlace, Result
from kanhe.service.storage.store import Connection, Store, set_setting

_LANGUAGES: tuple[Language, ...] = get_args(Language)
_FAILED = Bilingual("the service could not assess it", "服务未能完成评估")


class ResultWriter:
    def __init__(self, store: Store, policy: Policy, sample_share: float, *, notify: bool) -> None:
        self._store, self._policy = store, policy
        self._sample_share, self._notify = sample_share, notify
        text = msgspec.json.encode(policy, order="sorted")
        self._policy_digest = hashlib.sha256(text).hexdigest()
        with store.locked() as connection:
            set_setting(connection, f"policy {self._policy_digest}", text.decode())

    def write(self, case: StoredCase, scored: ScoredCase) -> None:
        (extracted, live, shadow, listings, why), store, policy = scored, self._store, self._policy
        fingerprints = [Fingerprint.of(each) for each in extracted.documents]
        places = [_place(extracted, each) for each in extracted.documents]
        read = [each.transcript.document for each in extracted.documents]
        listed = check_registry(read, listings, complete=policy.registry_complete)
        blocked = block_lists.check(store, extracted.documents)
        # One at a time, or two copies that arrive together would each miss the other.
        with store.locked() as connection:
            # Check the keys: with wrong ones, no earlier case could be matched.
            store.newest_master(connection)
            reused, links = reuse_in_store(connection, store, case.row.merchant, fingerprints)
            known = PlatformFindings.joined(listed, blocked, reused)
            assessments = {
                language: AssessmentBuilder(extracted, live, policy, language, known, why).build()
                for language in _LANGUAGES
            }
            in_shadow = shadow and AssessmentBuilder(extracted, shadow, policy, "en", known).build()
            saved = self._save(
                connection, case, Result(assessments, places, fingerprints), in_shadow
            )
            if saved and case.row.merchant:
                marks = (mark for each in fingerprints for mark in each.marks())
                reuse_marks.add(connection, store, case, marks)
                reuse_marks.link(connection, case, links)

    def write_failure(self, case: StoredCase) -> None:
        """Send a case that could not be assessed to review, as it is not the merchant's fault."""
        name = case.request.submission or case.token
        failed = {
            language: Assessment(
                name, "review", None, in_language(_FAILED, language), [], [], [], None
            )
            for language in _LANGUAGES
        }
        with self._store.locked() as connection:
            self._save(connection, case, Result(failed, [], []), None)

    def _save(
        self, connection: Connection, case: StoredCase, result: Result, shadow: Assessment | None
    ) -> bool:
        assessment = result.assessments["en"]
        findings, decision = assessment.all_findings, assessment.decision
        sampled = decision == "accept" and secrets.SystemRandom().random() < self._sample_share
        tags = {each.code for each in findings} | {each.kind for each in assessment.documents}
        # For sorting, a high finding adds half of the remaining risk. This works with no model too.
        has_high = any(each.severity == "high" for each in findings)
        outcome = work_queue.Outcome(
            decision=decision,
            risk=assessment.risk,
            model=assessment.model.digest if assessment.model else None,
            policy=self._policy_digest,
            tags=f" {' '.join(sorted(tags))} ",
            review="pending" if sampled or decision in TO_REVIEW else None,
            priority=1 - (1 - (assessment.risk or 0)) * (0.5 if has_high else 1),
            sampled=sampled,
        )
        if shadow and shadow.model:
            outcome = outcome._replace(
                shadow_model=shadow.model.digest,
                shadow_decision=shadow.decision,
                shadow_risk=shadow.risk,
            )
        if (saved := work_queue.complete(connection, case, result, outcome)) and self._notify:
            deliveries.add(connection, case.id, "assessment.completed")
        return saved


def _place(extracted: ExtractedSubmission, document: ExtractedDocument) -> PagePlace:
    transcript = document.transcript
    width, height = (round(side * transcript.scale) for side in transcript.size)
    return PagePlace(
        extracted.submission.uploads.index(document.upload),
        transcript.page,
        transcript.turns,
        (width, height),
        {name: in_file(each.box, transcript) for name, each in transcript.document.fields.items()},
        [in_file(box, transcript) for box in hidden_boxes(transcript)],
    )
