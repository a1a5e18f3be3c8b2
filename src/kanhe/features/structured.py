"""The structured modality: what the checks found, and the file's metadata.

Expiry is left out. It depends on the day of the assessment, and is no sign of forgery.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding
from kanhe.documents.geometry import overlap
from kanhe.documents.loading.page import Origin
from kanhe.features.fields import FIELD_GROUPS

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
# Features are only ever added at the end, so that older models keep theirs.
_LATER_FINDINGS = (
    ("ai_label", "ai_mark", "void_mark", "placeholder_name"),
    ("seal_missing", "emblem_missing"),
    ("layout_date_mismatch", "code_date_mismatch", "issued_before_founded"),
    ("seal_place_mismatch", "id_region_unknown"),
    ("qr_field_mismatch",),
    ("several_businesses", "business_mismatch"),
    ("typed_page",),
    ("border_missing", "qr_code_missing", "seal_not_red", "seal_faded"),
    ("field_covered",),
    ("restricted_use", "site_watermark"),
)
# Findings whose box is on a field that they contradict, and findings that have no box.
_CONTRADICTIONS = {each for group in (*_OWN_FINDINGS[:5], *_LATER_FINDINGS[2:5]) for each in group}
_FIELDS_IN_DISPUTE = {
    "declared_code_mismatch": "credit_code",
    "declared_name_mismatch": "name",
    "declared_person_mismatch": "representative",
    "holder_mismatch": "representative",
}
FINDING_VALUE = 3
"""A finding is rare, and needs a larger value than the common features to be learned soon."""
FINDING_CODES: tuple[tuple[str, ...], ...] = (
    *[()] * len(_KINDS),
    *_OWN_FINDINGS,
    *_SHARED_FINDINGS,
    *[()] * (len(_PASSED) + len(_CODE_TYPES) + len(_FORMATS) + 2),
    *_LATER_FINDINGS,
    *[()] * len(FIELD_GROUPS),
)
"""For each feature, the findings that raise it, if it stands for findings."""
STRUCTURED_FEATURES = len(FINDING_CODES)


def structured_features(
    documents: Sequence[Document], origins: Sequence[Origin], checks: Checks
) -> np.ndarray:
    """A row for each document of a submission."""
    shared = {finding.code for finding in checks.findings}
    rows = []
    for document, origin, findings in zip(documents, origins, checks.by_document, strict=True):
        own, code = {finding.code for finding in findings}, document.legible("credit_code")
        row: list[float] = [document.kind == kind for kind in _KINDS]
        row += _raised(own, _OWN_FINDINGS) + _raised(shared, _SHARED_FINDINGS)
        row += [check in checks.passed for check in _PASSED]
        row += [2 * bool(code and code.value.startswith(start)) for start in _CODE_TYPES]
        row += [origin.format == name for name in _FORMATS]
        row += [origin.camera, np.log1p(np.mean(origin.jpeg_table or [0])) / 4]
        row += _raised(own | shared, _LATER_FINDINGS)
        row += _raised(_disputed_fields(document, findings, shared), FIELD_GROUPS.values())
        rows.append(row)
    return np.array(rows, np.float32).reshape(len(documents), STRUCTURED_FEATURES)


def _raised(names: set[str], groups: Iterable[Sequence[str]]) -> list[int]:
    return [FINDING_VALUE * (not names.isdisjoint(group)) for group in groups]


def _disputed_fields(document: Document, own: Sequence[RawFinding], shared: set[str]) -> set[str]:
    boxes = [each.box for each in own if each.box and each.code in _CONTRADICTIONS]
    named = {_FIELDS_IN_DISPUTE.get(code) for code in shared}
    return {
        name
        for name, field in document.fields.items()
        if name in named or any(overlap(field.box, box) > 0.5 for box in boxes)
    }
