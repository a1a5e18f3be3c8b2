"""All the checks on one submission."""

import datetime
import logging
from collections.abc import Sequence

from kanhe.documents import reasons
from kanhe.documents.checks.cross_document import CrossChecks
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding
from kanhe.documents.kinds import all_kinds
from kanhe.documents.kinds._company import qr_comparisons
from kanhe.documents.plugin import Context, plugins
from kanhe.documents.submission import Declared

_log = logging.getLogger(__name__)


class Checks(CrossChecks):
    """`findings` concern the whole submission, and `by_document` each document by itself."""

    def __init__(
        self, documents: Sequence[Document], declared: Declared, as_of: datetime.date
    ) -> None:
        super().__init__(documents, declared)
        context = Context(documents, declared, as_of)
        self.by_document = [self._check(document, context) for document in documents]
        for licence in (each for each in documents if each.kind == "business_licence"):
            if not licence.legible("valid_until"):
                self.skipped.append(reasons.NO_TERM("expiry"))
            if not any(qr_comparisons(licence)):
                self.skipped.append(reasons.NO_QR_CODE("qr_code"))
        self.skipped = list(dict.fromkeys(self.skipped))

    def _check(self, document: Document, context: Context) -> list[RawFinding]:
        kind = all_kinds().get(document.kind)
        findings = [*(kind.check(document, context.as_of) if kind else ()), *document.findings]
        for check in (each for plugin in plugins() for each in plugin.checks):
            try:
                findings += list(check(document, context))
            except Exception as error:  # Only its type, as its message may hold personal data.
                _log.warning(
                    "the check %s raised %s",
                    getattr(check, "__name__", "of a plug-in"),
                    type(error).__name__,
                )
                self.skipped.append(reasons.PLUGIN_FAILED("plugins"))
        return findings
