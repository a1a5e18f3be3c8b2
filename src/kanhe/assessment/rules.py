"""The findings that need more than the documents, and the table of all findings."""

from collections.abc import Iterator, Mapping

from kanhe._base.errors import UsageError
from kanhe.documents import rules as document_rules
from kanhe.documents.findings import Rule
from kanhe.documents.plugin import plugins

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
    "Another merchant has submitted this document, in the submission {}.",
    "其他商户曾提交过同一份证件，见提交 {}。",
)
PHOTO_REUSED = Rule(
    "photo_reused",
    "high",
    "Another merchant has submitted the same photograph with other text here, in the "
    "submission {}.",
    "其他商户曾提交过同一张照片，但此处文字不同，见提交 {}。",
)
NUMBER_REUSED = Rule(
    "number_reused",
    "high",
    "Another merchant has submitted a document with this credit code or ID number, in the "
    "submission {}.",
    "其他商户曾提交过带有同一信用代码或证件号码的证件，见提交 {}。",
)
FILE_REUSED = Rule(
    "file_reused",
    "low",
    "Another merchant has submitted this picture, or one that looks the same, in the "
    "submission {}.",
    "其他商户曾提交过同一张或外观相同的图片，见提交 {}。",
)

# From the registry.

REGISTRY_CODE_UNKNOWN = Rule(
    "registry_code_unknown",
    "high",
    "The registry has no business with this credit code.",
    "企业登记库中没有此统一社会信用代码。",
)
REGISTRY_CODE_MISMATCH = Rule(
    "registry_code_mismatch",
    "high",
    "The registry lacks this code, and has this business's name under another: {}.",
    "企业登记库中没有此代码，该名称登记的代码为：{}。",
)
REGISTRY_NAME_MISMATCH = Rule(
    "registry_name_mismatch",
    "high",
    "The registry has another name for this business: {}.",
    "名称与企业登记库不一致，登记的名称为：{}。",
)
REGISTRY_REPRESENTATIVE_MISMATCH = Rule(
    "registry_representative_mismatch",
    "high",
    "The registry has another representative for this business: {}.",
    "法定代表人或经营者与企业登记库不一致，登记的是：{}。",
)
REGISTRY_ESTABLISHED_MISMATCH = Rule(
    "registry_established_mismatch",
    "high",
    "The registry has another founding date for this business: {}.",
    "成立日期与企业登记库不一致，登记的日期为：{}。",
)
REGISTRY_STATUS_CLOSED = Rule(
    "registry_status_closed",
    "high",
    "The registry says that this business may no longer trade. Its status is: {}.",
    "企业登记库显示该主体已不能经营，登记状态为：{}。",
)

# From the block lists.

CODE_BLOCKED = Rule(
    "code_blocked",
    "high",
    "This credit code or registration number is on the block list.",
    "此统一社会信用代码或注册号在黑名单中。",
)
ID_NUMBER_BLOCKED = Rule(
    "id_number_blocked", "high", "This ID number is on the block list.", "此身份号码在黑名单中。"
)
DOCUMENT_BLOCKED = Rule(
    "document_blocked", "high", "This document is on the block list.", "此证件在黑名单中。"
)
DOCUMENT_LIKE_BLOCKED = Rule(
    "document_like_blocked",
    "high",
    "This document differs in one field from one on the block list. It may be another edit, or "
    "the genuine original.",
    "此证件与黑名单中的证件仅有一个字段不同，可能是另一份篡改件，也可能是真实的原件。",
)

EDIT_CODES = frozenset({TEXT_EDITED.code, PICTURE_EDITED.code})
_OWN = {
    each.code: each
    for each in (*vars(document_rules).values(), *globals().values())
    if isinstance(each, Rule)
}


class _AllRules(Mapping[str, Rule]):
    """Plug-ins may be registered after this module is imported, so they are looked up each time."""

    def __getitem__(self, code: str) -> Rule:
        return _OWN[code] if code in _OWN else _with_plugins()[code]

    def __iter__(self) -> Iterator[str]:
        return iter(_with_plugins())

    def __len__(self) -> int:
        return len(_with_plugins())


def _with_plugins() -> dict[str, Rule]:
    rules = _OWN.copy()
    for rule in (each for plugin in plugins() for each in plugin.rules):
        if rules.setdefault(rule.code, rule) != rule:
            raise UsageError(f"a plug-in's finding is called {rule.code!r}, as another finding is")
    return rules


RULES: Mapping[str, Rule] = _AllRules()
"""Every rule of this module, of `kanhe.documents.rules` and of the plug-ins, by its code."""
