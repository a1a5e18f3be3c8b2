"""All the checks on one submission."""

import datetime
from collections.abc import Sequence

from kanhe.documents import reasons
from kanhe.documents.checks.cross_document import CrossChecks
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding
from kanhe.documents.kinds import all_kinds
from kanhe.documents.submission import Declared


class Checks(CrossChecks):
    """`findings` concern the whole submission, and `by_document` each document by itself."""

    def __init__(
        self, documents: Sequence[Document], declared: Declared, as_of: datetime.date
    ) -> None:
        super().__init__(documents, declared)
        self.by_document = [_check(document, as_of) for document in documents]
        for licence in (each for each in documents if each.kind == "business_licence"):
            if not licence.legible("valid_until"):
                self.skipped.append(reasons.NO_TERM("expiry"))
            if not (licence.legible("qr_credit_code") and licence.certain("credit_code")):
                self.skipped.append(reasons.NO_QR_CODE("qr_code"))


def _check(document: Document, as_of: datetime.date) -> list[RawFinding]:
    kind = all_kinds().get(document.kind)
    return [*(kind.check(document, as_of) if kind else ()), *document.findings]
