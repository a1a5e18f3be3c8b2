"""The reasons why a check on documents may not run."""

from kanhe.documents.findings import Reason

CHECKS = (
    *("holder", "food_licence", "expiry", "qr_code", "business", "plugins"),
    *("declared_name", "declared_code", "declared_person"),
)
"""The names of the checks that can be skipped for these reasons."""

NO_LICENCE = Reason("no licence was submitted", "未提交证照")
NO_IDENTITY = Reason("no identity document was submitted", "未提交身份证件")
OTHER_SCRIPT = Reason(
    "the names are in different scripts", "两处名称使用不同的文字，无法比对", "review"
)
UNREADABLE = Reason("a field that it needs could not be read", "所需字段无法辨认")
OTHER_NUMBER = Reason("the licence has another type of number", "证照上是另一种号码", "resubmit")
NO_PROOF = Reason(
    "no document was submitted that could confirm it", "未提交可用于核实的证件", "resubmit"
)
NO_TRADE_NAME = Reason("the licence has no trade name", "执照上没有字号名称", "review")
PLUGIN_FAILED = Reason(
    "a plug-in's check failed; see the log", "插件的检查出错，请查看日志", "review"
)
NO_TERM = Reason(
    "no end of a term was read; newer licences print none",
    "未读到期限的截止日；新版执照不印营业期限",
)
NO_QR_CODE = Reason("no QR code was read that holds anything to compare", "未读到可供比对的二维码")
