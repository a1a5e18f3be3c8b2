"""The Chinese that a manifest may use for its headings, kinds and labels."""

_HEADINGS = {
    # The first spelling is the one in error messages. An earlier one wins over a later one.
    "submission": "提交编号 申请编号 提交id 申请id 提交单号 申请单号 申请号 进件编号 进件号 "
    "审核单号 工单编号 工单号 案件编号 单号 提交",
    "file": "文件路径 图片路径 附件路径 文件地址 图片地址 文件 文件名 文件名称 图片 图片名 "
    "图片名称 附件 路径",
    "label": "标签 文件标签 是否伪造 是否造假 真伪 真假",
    "submission_label": "提交标签 申请标签 整单标签",
    "merchant": "商户编号 商户id 商户号 商家编号 商家id 卖家编号 卖家id 店铺编号 店铺id 商户 商家 "
    "商户名称",
    "kind": "证件类型 证照类型 证件种类 资质类型 材料类型 文件类型 类型",
    "submitted_at": "提交日期 提交时间 申请日期 申请时间 上传日期 上传时间",
    "declared_name": "填报名称 填写名称 申报名称 填报企业名称 企业名称 公司名称 主体名称",
    "declared_code": "填报代码 填写代码 申报代码 填报信用代码 统一社会信用代码 社会信用代码 "
    "信用代码 营业执照号",
    "declared_person": "填报姓名 填写姓名 申报姓名 填报法人 填报法定代表人 法定代表人 "
    "法定代表人姓名 法人姓名 法人代表 法人 经营者姓名 经营者",
}
HEADINGS = {
    spelling: heading
    for heading, words in _HEADINGS.items()
    for word in words.split()
    for spelling in (word, word.replace("id", "_id"))
}
COLUMN_NAMES = {heading: words.split()[0] for heading, words in _HEADINGS.items()}

_KINDS = {
    # Each kind's name in the glossary is accepted too.
    "business_licence": "工商营业执照 企业营业执照 个体工商户营业执照 电子营业执照 "
    "营业执照正本 营业执照副本 执照",
    "food_licence": "食品经营许可证 食品生产许可证",
    "id_card_front": "身份证正面 身份证头像面 法人身份证正面 法人身份证人像面 人像面",
    "id_card_back": "身份证反面 身份证背面 法人身份证反面 法人身份证背面 法人身份证国徽面 国徽面",
    "bank_permit": "银行开户许可证 基本存款账户信息",
    "trademark_certificate": "商标注册证书 商标证",
    "other": "其它",
}
KINDS = {word: kind for kind, words in _KINDS.items() for word in words.split()}

LABELS = {
    **dict.fromkeys(("是", "伪造", "造假", "篡改", "虚假", "假", "伪", "假证"), True),
    **dict.fromkeys(("否", "真实", "正常", "真", "真证", "未篡改", "非伪造"), False),
}
UNKNOWN_LABELS = ("未知", "未标注", "待定", "不确定", "无法判断")
