"""What people call kanhe's identifiers: kinds, fields, checks, decisions and severities."""

from collections.abc import Mapping

from kanhe._base.languages import Language

_CHINESE = {
    # Kinds.
    "business_licence": "营业执照",
    "food_licence": "食品许可证",
    "id_card_front": "身份证人像面",
    "id_card_back": "身份证国徽面",
    "passport": "护照",
    "bank_permit": "开户许可证",
    "trademark_certificate": "商标注册证",
    "other": "其他",
    # Fields. "kind.field" is for a field that one kind prints under another name.
    "credit_code": "统一社会信用代码",
    "qr_credit_code": "二维码中的信用代码",
    "qr_name": "二维码中的名称",
    "qr_representative": "二维码中的负责人",
    "qr_valid_until": "二维码中的有效期",
    "qr_registration_number": "二维码中的注册号",
    "qr_licence_number": "二维码中的许可证编号",
    "qr_established": "二维码中的成立日期",
    "trade_name": "字号",
    "medium": "载体",
    "registration_number": "注册号",
    "licence_number": "许可证编号",
    "name": "名称",
    "id_card_front.name": "姓名",
    "passport.name": "姓名",
    "entity_type": "类型",
    "representative": "法定代表人",
    "established": "成立日期",
    "address": "住所",
    "id_card_front.address": "住址",
    "capital": "注册资本",
    "scope": "经营范围",
    "authority": "签发机关",
    "business_licence.authority": "登记机关",
    "issued": "发证日期",
    "valid_from": "有效期起始日",
    "valid_until": "有效期截止日",
    "id_number": "身份证号码",
    "sex": "性别",
    "birth_date": "出生日期",
    "permit": "证件类别",
    "organisation": "组成形式",
    "permitted_items": "许可项目",
    "account_number": "账号",
    "bank": "开户银行",
    "approval_number": "核准号",
    "trademark_number": "商标注册号",
    "document_type": "证件类型",
    "issuing_state": "签发国",
    "document_number": "证件号码",
    "surname": "姓",
    "given_names": "名",
    "nationality": "国籍",
    "mrz": "机读区",
    # The values of fields that are not copied from the page.
    "indefinite": "长期",
    "none": "无",
    "electronic": "电子营业执照",
    "male": "男",
    "female": "女",
    "residence": "居住证",
    "temporary": "临时身份证",
    # The check digits of a machine-readable zone that are not named after a field.
    "personal_number": "个人号码",
    "composite": "综合校验位",
    # Checks.
    "holder": "人证比对",
    "business": "主体比对",
    "plugins": "插件",
    "expiry": "有效期",
    "qr_code": "二维码",
    "declared_name": "填报名称",
    "declared_code": "填报代码",
    "declared_person": "填报姓名",
    "model": "模型评分",
    "edits": "编辑痕迹",
    "reuse": "重复使用",
    "registry": "企业登记库",
    "registry_name": "登记的名称",
    "registry_representative": "登记的法定代表人",
    "registry_established": "登记的成立日期",
    "registry_status": "登记状态",
    # Decisions and severities.
    "accept": "通过",
    "resubmit": "重新提交",
    "review": "需审核",
    "reject": "拒绝",
    "high": "严重",
    "low": "轻微",
    "info": "提示",
}
_ENGLISH = {
    "id_card_front": "ID card, front",
    "id_card_back": "ID card, back",
    "id_number": "ID number",
    "mrz": "Machine-readable zone",
}


def term(name: str, language: Language, kind: str = "") -> str:
    """The Chinese for an identifier. In English, or if it is unknown, the identifier itself.

    Args:
        name: The identifier of a kind, field, check, decision or severity.
        language: "en" or "zh".
        kind: For a field, the kind of its document.

    Example:
        term("name", "zh", "passport")  # "姓名"
    """
    return _CHINESE.get(f"{kind}.{name}", _CHINESE.get(name, name)) if language == "zh" else name


def title(name: str, language: Language, kind: str = "") -> str:
    """Like `term`, but the English is written as words, for a heading.

    Args:
        name: The identifier of a kind, field, check, decision or severity.
        language: "en" or "zh".
        kind: For a field, the kind of its document.

    Example:
        title("credit_code", "en")  # "Credit code"
    """
    if language == "zh":
        return term(name, language, kind)
    return _ENGLISH.get(name, name.replace("_", " ").capitalize().replace("Qr ", "QR "))


def add_terms(chinese: Mapping[str, str]) -> None:
    """Give the Chinese for a plug-in's identifiers. Terms that are known already do not change.

    Args:
        chinese: The Chinese for each identifier, or for each "kind.field".

    Example:
        add_terms({"tobacco_licence": "烟草专卖零售许可证"})
    """
    for name, word in chinese.items():
        _CHINESE.setdefault(name, word)
