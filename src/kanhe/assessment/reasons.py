"""The reasons why the model's checks and the platform's may not run."""

from kanhe.documents import reasons as document_reasons
from kanhe.documents.findings import Reason

CHECKS = (
    *document_reasons.CHECKS,
    *("model", "edits", "reuse", "registry"),
    *("registry_name", "registry_representative", "registry_established", "registry_status"),
)
"""The name of every check that can be listed under `unchecked`."""

NO_MODEL = Reason("the model is turned off, so only the checks ran", "模型已关闭，只运行了规则检查")
NO_MODEL_EXTRA = Reason(
    "the base model needs the extra 'model', so only the checks ran; run: pip install '.[model]'",
    "基础模型需要可选依赖 model，因此只运行了规则检查；请运行：pip install '.[model]'",
)
NO_THRESHOLD = Reason(
    "the model has no threshold for them, so it gives only a risk",
    "模型没有编辑痕迹的阈值，只给出风险值",
)
MUCH_TEXT = Reason(
    "a page has much text, and some outside its fields was left out",
    "页面文字过多，字段之外的部分文字未检查",
)
NO_MERCHANT = Reason("no merchant was given", "未提供商户编号")

# For the registry. "resubmit" is for what the merchant can mend, and "review" for the rest.

NO_ANSWER = Reason("the registry gave no usable answer", "企业登记库未给出有效应答", "review")
NOT_LISTED = Reason(
    "the registry lacks this credit code, and the policy does not say that it is complete",
    "企业登记库中没有此代码，且策略未声明登记库是完整的",
)
NO_CODE = Reason(
    "no credit code was read clearly enough to look up",
    "未读到可供查询的统一社会信用代码",
    "resubmit",
)
FOUND_BY_NAME = Reason(
    "the registry has the name but no such code to compare, so the code is not confirmed",
    "企业登记库中有此名称，但没有可比对的代码，代码未经核实",
)
FIELD_UNREADABLE = Reason(
    "the field was not read clearly enough to compare with the registry",
    "该字段不够清晰，无法与企业登记库比对",
    "resubmit",
)
UNUSABLE_VALUE = Reason(
    "the registry's value is partly hidden, or is not a clear date",
    "企业登记库中的值已部分隐藏，或不是明确的日期",
)
OTHER_SCRIPT = Reason(
    "the licence and the registry write the name in different scripts",
    "证照与企业登记库中的名称使用不同的文字，无法比对",
    "review",
)
ROWS_DISAGREE = Reason(
    "the registry has several rows for this business, and they disagree",
    "企业登记库中该主体有多条记录，且内容不一致",
    "review",
)
UNKNOWN_STATUS = Reason(
    "the registry's status does not clearly say that the business may trade",
    "企业登记库中的状态未明确表示该主体可以经营",
    "review",
)
