"""Finding other merchants' cases that hold the same document."""

from collections.abc import Iterator, Sequence

from kanhe.assessment import reasons
from kanhe.assessment.builder import PlatformFindings
from kanhe.assessment.reuse import Earlier, Fingerprint, Reuse, find_reuse
from kanhe.service.storage.queries import reuse_marks
from kanhe.service.storage.store import Connection, Store


def reuse_in_store(
    connection: Connection, store: Store, merchant: bytes | None, documents: Sequence[Fingerprint]
) -> Reuse:
    if not merchant:
        return Reuse(PlatformFindings(unchecked=[reasons.NO_MERCHANT("reuse")]), {})

    def candidates(document: Fingerprint) -> Iterator[Earlier]:
        for case in reuse_marks.cases_sharing(connection, store, merchant, document.query_marks()):
            yield Earlier(case.token, case.fingerprints())

    return find_reuse(documents, candidates)
