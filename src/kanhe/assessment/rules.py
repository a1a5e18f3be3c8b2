"""The findings that need more than the documents, and the table of all findings."""

from collections.abc import Mapping

from kanhe.documents import rules as document_rules
from kanhe.documents.findings import Rule

# From the edit detector.

TEXT_EDITED = Rule(
    "text_edited",
    "high",
    "This text bears traces of editing.",
    "此处文字有编辑痕迹。",
)
PICTURE_EDITED = Rule(
    "picture_edited",
    "high",
    "This seal or portrait bears traces of editing.",
    "此处印章或人像有编辑痕迹。",
)

# From the policy and the manifest.

DOCUMENT_MISSING = Rule(
    "document_missing", "low", "A required document is missing: {}.", "缺少必需的证件：{}。", True
)
NO_KNOWN_DOCUMENT = Rule(
    "no_known_document",
    "low",
    "No licence or identity document was recognised.",
    "未识别出任何证照或身份证件。",
    resubmit=True,
)
KIND_MISMATCH = Rule(
    "kind_mismatch",
    "low",
    "The file was uploaded as {}, and no such document was recognised in it.",
    "该文件应为 {}，但未从中识别出此类证件。",
    resubmit=True,
)

# From other merchants' submissions.

DOCUMENT_REUSED = Rule(
    "document_reused",
    "high",
    "Another merchant has submitted this document.",
    "其他商户曾提交过同一份证件。",
)
NUMBER_REUSED = Rule(
    "number_reused",
    "high",
    "Another merchant has submitted a document with this credit code or ID number.",
    "其他商户曾提交过带有同一信用代码或证件号码的证件。",
)
FILE_REUSED = Rule(
    "file_reused",
    "low",
    "Another merchant has submitted this picture, or one that looks the same.",
    "其他商户曾提交过同一张或外观相同的图片。",
)

EDIT_CODES = frozenset({TEXT_EDITED.code, PICTURE_EDITED.code})
RULES: Mapping[str, Rule] = {
    each.code: each
    for each in (*vars(document_rules).values(), *globals().values())
    if isinstance(each, Rule)
}
"""Every rule of this module and of `kanhe.documents.rules`, by its code."""
