"""The reasons why the model's checks and the platform's may not run."""

from kanhe.documents import reasons as document_reasons
from kanhe.documents.findings import Reason

CHECKS = (*document_reasons.CHECKS, "model", "edits", "reuse")
"""The name of every check that can be listed under `unchecked`."""

NO_MODEL = Reason("no model was given, so only the checks ran", "未指定模型，只运行了规则检查")
NO_THRESHOLD = Reason(
    "the model has no threshold for them, so it gives only a risk",
    "模型没有编辑痕迹的阈值，只给出风险值",
)
MUCH_TEXT = Reason(
    "a page has much text, and some outside its fields was left out",
    "页面文字过多，字段之外的部分文字未检查",
)
NO_MERCHANT = Reason("no merchant was given", "未提供商户编号")
