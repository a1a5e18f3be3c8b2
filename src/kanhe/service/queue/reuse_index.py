"""Finding other merchants' cases that hold the same document."""

from collections.abc import Sequence
from typing import NamedTuple

from kanhe.assessment import reasons, rules
from kanhe.assessment.builder import PlatformFindings
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.findings import Rule
from kanhe.service.storage.queries import reuse_marks
from kanhe.service.storage.store import Connection, Store

_STRONGEST_FIRST = (rules.DOCUMENT_REUSED, rules.NUMBER_REUSED, rules.FILE_REUSED)


class Reuse(NamedTuple):
    findings: PlatformFindings
    links: dict[int, str]
    """The code of a finding, by the id of the other case."""


def find_reuse(
    connection: Connection, store: Store, merchant: bytes | None, documents: Sequence[Fingerprint]
) -> Reuse:
    if not merchant:
        return Reuse(PlatformFindings(unchecked=[reasons.NO_MERCHANT("reuse")]), {})
    findings, links = [], dict[int, str]()
    for fingerprint in documents:
        found = matches(connection, store, merchant, fingerprint)
        findings.append([rule() for rule in _STRONGEST_FIRST if rule in found.values()][:1])
        links = {other: rule.code for other, rule in found.items()} | links
    return Reuse(PlatformFindings(findings), links)


def matches(
    connection: Connection, store: Store, merchant: bytes, fingerprint: Fingerprint
) -> dict[int, Rule]:
    """The strongest reuse rule for each matching case, by that case's id.

    The index of marks only finds candidates. Comparing fingerprints decides.
    """
    found = {}
    for case in reuse_marks.cases_sharing(connection, store, merchant, fingerprint.marks()):
        others = case.result.fingerprints if case.readable and case.result else ()
        if matched := [rule for each in others if (rule := fingerprint.match(each))]:
            found[case.id] = min(matched, key=_STRONGEST_FIRST.index)
    return found
