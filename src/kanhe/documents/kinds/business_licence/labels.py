"""The words that are printed on every business licence of a layout."""

import re

from kanhe.documents.reading.page_text import label

TITLE = re.compile(r"^.{0,8}(营业执.?|营.执照|营业.照|.业执照)(\(?[正副]本\)?)?$")
OLD_TITLE = re.compile("^(企业法人|个体工商户|.{0,6}企业|农民专业合作社法人)营")
CODE = label("统一社会信用代码", "统一社会", "社会信用", "信用代码")
NUMBER = re.compile("注册号:?")
NAME = re.compile(r"^(?:企业|字号|主体)?[名].?称:?|^.?称:?")
TYPE = re.compile(r"^(?:主体|公司|企?业|合伙企业)?类?.?型:?|经济性质")
PERSON = re.compile(
    r"(?:法定代表人|法.代表人|法定.表人|法定代.人|定代表人|执行事务合伙人|^负责人|^投资人|^经?营者|^法定代表$)"
    r"(?:姓名)?(?:\([^)]*\))?:?"
)
ESTABLISHED = label("成立日期", "注册日期")
TERM = label("营业期限", "经营期限", "合伙期限")
VALIDITY = label("执照有效期")
ADDRESS = re.compile(r"^.?住.?所(?!有):?|^所(?!有):?|(?:经?营|营业)场所:?|住所(?!限):?|企业地址:?")
SCOPE = re.compile(
    rf"^.?{label('经营范围', '业务范围').pattern}(?:及方式)?:?(?!:?商事主体的经营范围由)"
)
CAPITAL = label("注册资本", "注册资金", "成员出资总额", "资金数额", "出资额")
ORGANISATION = label("组成形式")
AUTHORITY = re.compile(r"[登发][记照]机关?:?|记机关:?")
ANY = re.compile(
    "|".join(each.pattern for each in (PERSON, ESTABLISHED, TERM, VALIDITY, CAPITAL, ORGANISATION))
    + "|经营范围|业务范围|经营场所(?![使、])|营业场所|住所(?!限)|类型|.?收资本"
    + "|[登发][记照]机关|^[名称类型住所]$"
)
HEADINGS = (
    re.compile("^(?:企业法人|个体工商户|电子|.{0,4}企业)?营业执.?(?:.?[正副]本.?)?$"),
    re.compile(f"^.{{0,3}}(?:{CODE.pattern}|注册号)"),
    *(re.compile(f"^(?:{each.pattern})") for each in (PERSON, ESTABLISHED, TERM, SCOPE, AUTHORITY)),
    re.compile("^注册资本(?!:深圳)"),
)

OTHER_DOCUMENTS = re.compile(
    "许可证编号|^食品.{2}许可证|^开户许可证|^基本存款账户信息|^商标注册证$"
)
ELECTRONIC = re.compile("电子营业执照|数字签名|留存.?打印")
REGISTRY_PAGE = re.compile(
    "^(?:登记状态|经营状态|核准日期|参保人数|实缴资本|曾用名|所属行业|纳税人资质|纳税人识别号|工商信息|"
    "营业执照信息|股东及出资|行政处罚信息|列入经营异常|基础信息|人员规模)|^(?:存续|在业|在营)"
)
