"""The wording of stamps, watermarks and printed notices, none of which is part of a field."""

import re

from kanhe.documents.values.names import HAN

_ALREADY_VOID = "已经?(?:于[0-9年月日.-]{4,11})?被?(?:依法)?(?:作废|注销|吊销|撤销|失效)"
NOTICE = re.compile(
    rf"^(?!.*{_ALREADY_VOID})(?:[0-9][.,、。][^0-9]"
    r"|.*(?:应当|不得|须知|《|》|请登录|请于|声明|留存|补领|公示系统|商事主体的))"
)
"""A line of the small print that a form has for every holder. None says that it is void."""

_PADDING = "此|本|该|证|照|件|执照|证书|图片?|企业|公司|状态|已经?|未|被|为|系|仅|章|专用|无效"
_VOID = "作废|注销|吊销|撤销|废止|失效|无效|过期|收回|收缴|停用|作廢|註銷"
_SPECIMEN = (
    "样本|样张|样证|样例|样品|样式|样板|样图|式样|票样|证样|樣本|樣張"
    "|模板|模版|范本|范例|示例图?|示意图|演示|测试|仅供参考"
)


def _alone(words: str) -> str:
    """The words as a line of their own. Inside a longer line they have innocent meanings."""
    return rf"^[^{HAN}]*(?:{_PADDING})*(?:(?:{words})(?:{_PADDING}|用|[^{HAN}])*)+$"


VOID = re.compile(
    rf"{_alone(_VOID)}|(?<![制工操合])作废(?![旧品物料水气弃纸钢金铁塑])|{_ALREADY_VOID}"
    r"|(?<![A-Z])(?:VOID(?![A-Z]{2})|REVOKED|CANCELL?ED)"
)
SPECIMEN = re.compile(
    rf"{_alone(_SPECIMEN)}|样张|样证|(?:仅供|仅限|仅用于|仅作)(?:测试|演示|示例|学习|教学)|非真实|无法律效力"
    r"|SP..IMEN|.PECIM.N|SPECI..N|(?<![A-Z<])(?:SAMPLE(?!<)|S?.?MPLE$|S.MP.E$)"
    r"|^(?:TEMPLATE|DEMO|TEST)$|^.?[仅供].?测试$|^仅供测.?$"
)
AI_MADE = re.compile(
    r"(?<![A-Za-z])A[Il1iTf|](?:辅助|技术|智能)?(?:生成|合成|创作|绘[画图制]|制作|作画)|人工智能(?:生成|合成)(?!.{6})"
    r"|^(?:豆包|即梦|可灵|元宝|混元|夸克|美图|星绘|文心|千问|清言)A[Il1i]|通义万相|文心一格"
    r"|由人工智能(?:生成|合成)|内容[由为].{1,3}生成|A[Il1].成$"
    r"|管理总.{0,4}生成$"  # Over the end of a licence's footer.
    r"|(?i:AI-?generated|generated(?:by|with)AI|madewithAI|midjourney)"
)
RESTRICTED = re.compile(
    r"(?<![(\[【])(?:[仅僅只]提?[供限用作]|专供)(?!信息参考|办公|分支)|[他它另][作做]?[他它]?用[均一律]*无效"
    r"|(?:复印|复制|转载|翻印|盗用|用途).{0,3}无效|(?:备案|认证|审核|入驻|投标|宣传|展示)(?:之?用|专用|使用)$"
)
SITE = re.compile(
    rf"^[^{HAN}]*[{HAN}]{{1,8}}(?<![联统])[网網][^{HAN}:]*$|[{HAN}]{{2}}(?:制造|市场|化工|供应|机械)[网網](?![络址站上点])|电子市场.?$|^制造网"
    r"|阿里巴巴$|1688\.|天眼查|企查查|爱企查|启信宝"
    r"|^(?:百度|知乎|小红书|微博|抖音|快手|搜狐|头条|百家号|公众号|微信号)(?![^@:]*公司)"
    r"|(?i:made.{0,3}n.?china|^(?!.*(?:g.?[o0]|gs|http|aic|:))[a-z0-9.-]{4,}\.(?:com|net|cc)(?:\.cn)?$)"
)
SECURITY_PRINT = re.compile(r"S?CJ[DO0]G[LI]?|SCJ[DO0]?|JDGL")
"""The faint letters that are part of the paper of licences since 2019."""
PLACEHOLDER_PERSON = re.compile(r"^(?:张三|李四|王五|赵六|韦小宝|测试.?|姓名|.某某?|.?[Xx×*]{2,})$")
PLACEHOLDER_NAME = re.compile(
    r"某某|[Xx×*]{2,}|^某|^(?:测试|样本|模板|示例|演示)(?:有限|企业|公司)"
)


def is_mark(text: str) -> bool:
    """Whether a line is a watermark or a stamp, and nothing else."""
    marks = (VOID, SPECIMEN, AI_MADE, SITE, RESTRICTED, SECURITY_PRINT)
    return any((found := each.search(text)) and found.start() <= 3 for each in marks)
