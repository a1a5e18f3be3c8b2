"""Storing a case's assessment, with its reuse findings, and sending it on to review."""

import secrets

import msgspec
import sqlalchemy as sql

from kanhe.assessment.result import Assessment
from kanhe.documents.checks.cross_document import Skipped
from kanhe.service.queue import reuse_index, webhooks
from kanhe.service.queue.scoring import Graded
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.database import lock
from kanhe.service.storage.records import TO_REVIEW, Result
from kanhe.service.storage.schema import cases, links
from kanhe.service.storage.store import Store


class Finisher(msgspec.Struct, frozen=True):
    store: Store
    policy_digest: str
    sample_share: float
    notify: bool

    def finish(self, stored: StoredCase, graded: Graded) -> None:
        with self.store.database.begin() as connection:
            # One at a time, or two copies that arrive together would each miss the other.
            lock(connection)
            self.store.newest_master(connection)  # Or no other case would open, to be compared.
            linked = self._add_reuse(connection, stored, graded)
            columns: dict[str, object] = {}
            if shadow := graded.in_shadow():
                digest = shadow.model and shadow.model.digest
                columns = {
                    "shadow_model": digest,
                    "shadow_decision": shadow.decision,
                    "shadow_risk": shadow.risk,
                }
            if self._save(connection, stored, graded.result(), columns) and stored.row.merchant:
                reuse_index.add(connection, self.store, stored, graded.imprints)
                for other, code in linked.items():
                    connection.execute(
                        links.insert().values(case_id=stored.id, other_id=other, code=code)
                    )

    def give_up(self, stored: StoredCase) -> None:
        """A person must look, as the fault is not the merchant's."""
        name, error = stored.request.submission or stored.token, "the service could not assess it"
        failed = Assessment(name, "review", None, error, [], [], [], None)
        with self.store.database.begin() as connection:
            self._save(connection, stored, Result({"en": failed, "zh": failed}, [], []), {})

    def _add_reuse(
        self, connection: sql.Connection, stored: StoredCase, graded: Graded
    ) -> dict[int, str]:
        checks, linked = graded.case.checks, dict[int, str]()
        if not stored.row.merchant:
            checks.skipped.append(Skipped("reuse", "no merchant was given"))
            return {}
        for signs, imprint in zip(checks.by_document, graded.imprints, strict=True):
            found = reuse_index.matches(connection, self.store, stored.row.merchant, imprint)
            signs += [rule() for rule in reuse_index.STRONGEST_FIRST if rule in found.values()][:1]
            linked = {other: rule.code for other, rule in found.items()} | linked
        return linked

    def _save(
        self,
        connection: sql.Connection,
        stored: StoredCase,
        result: Result,
        more: dict[str, object],
    ) -> bool:
        """False if another worker was first, or the case has been erased."""
        assessment = result.assessments["en"]
        findings, decision = assessment.all_findings, assessment.decision
        sampled = decision == "accept" and secrets.SystemRandom().random() < self.sample_share
        tags = {each.code for each in findings} | {each.kind for each in assessment.documents}
        # A high finding counts as an even chance, which also orders a queue with no model.
        alarmed = any(each.severity == "high" for each in findings)
        update = cases.update().where(cases.c.id == stored.id, cases.c.due.is_not(None))
        changed = update.values(
            due=None,
            sealed_result=stored.sealed(result),
            decision=decision,
            risk=assessment.risk,
            model=assessment.model and assessment.model.digest,
            policy=self.policy_digest,
            tags=f" {' '.join(sorted(tags))} ",
            review="pending" if sampled or decision in TO_REVIEW else None,
            priority=1 - (1 - (assessment.risk or 0)) * (0.5 if alarmed else 1),
            sampled=sampled,
            **more,
        )
        if (saved := bool(connection.execute(changed).rowcount)) and self.notify:
            webhooks.announce(connection, stored.id, "assessment.completed")
        return saved
