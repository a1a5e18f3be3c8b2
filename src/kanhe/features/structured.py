"""The structured modality: what the checks found, and the file's metadata.

Expiry is left out. It depends on the day of the assessment, and is no sign of forgery.
"""

from collections.abc import Sequence

import numpy as np

from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document
from kanhe.documents.loading.page import Origin

_KINDS = ("business_licence", "food_licence", "id_card_front", "id_card_back", "passport", "other")
_OWN_FINDINGS = (
    ("credit_code_invalid", "id_number_invalid", "mrz_check_failed"),
    ("birth_date_mismatch", "sex_mismatch", "entity_type_mismatch", "region_unknown"),
    ("dates_out_of_order", "date_in_future", "id_term_invalid"),
    ("qr_code_mismatch",),
    ("pdf_field_overlaid",),
    ("pdf_text_overlaid",),
    ("editing_software",),
    ("region_mismatch",),
    ("registration_number_invalid", "food_licence_number_invalid"),
    ("field_unreadable",),
    ("photocopy",),
    ("screen_photo",),
    ("blurred", "glare", "low_resolution", "cropped"),
)
_SHARED_FINDINGS = (
    ("holder_mismatch",),
    ("food_licence_mismatch", "id_term_age_mismatch"),
    ("declared_name_mismatch", "declared_code_mismatch", "declared_person_mismatch"),
    ("name_close", "food_licence_differs", "declared_code_mistyped"),
    ("check_blocked",),
)
_PASSED = ("holder", "food_licence", "declared_name", "declared_code", "declared_person")
_CODE_TYPES = ("91", "92", "93")
_FORMATS = ("JPEG", "PNG", "PDF")
STRUCTURED_FEATURES = (
    sum(map(len, (_KINDS, _OWN_FINDINGS, _SHARED_FINDINGS, _PASSED, _CODE_TYPES, _FORMATS))) + 2
)


def structured_features(
    documents: Sequence[Document], origins: Sequence[Origin], checks: Checks
) -> np.ndarray:
    """A row for each document of a submission."""
    shared = {finding.code for finding in checks.findings}
    rows = []
    for document, origin, findings in zip(documents, origins, checks.by_document, strict=True):
        own, code = {finding.code for finding in findings}, document.legible("credit_code")
        row: list[float] = [document.kind == kind for kind in _KINDS]
        # A finding is rare, and needs a larger value than the common features to be learned soon.
        row += [3 * (not own.isdisjoint(group)) for group in _OWN_FINDINGS]
        row += [3 * (not shared.isdisjoint(group)) for group in _SHARED_FINDINGS]
        row += [check in checks.passed for check in _PASSED]
        row += [2 * bool(code and code.value.startswith(start)) for start in _CODE_TYPES]
        row += [origin.format == name for name in _FORMATS]
        row += [origin.camera, np.log1p(np.mean(origin.jpeg_table or [0])) / 4]
        rows.append(row)
    return np.array(rows, np.float32).reshape(len(documents), STRUCTURED_FEATURES)
