"""The findings that reading and checking documents can raise."""

from kanhe.documents.findings import Rule

# Across the documents of a submission.

HOLDER_MISMATCH = Rule(
    "holder_mismatch",
    "high",
    "The licence's representative is not the holder of the identity document.",
    "执照上的法定代表人与身份证件持有人不一致。",
)
FOOD_LICENCE_MISMATCH = Rule(
    "food_licence_mismatch",
    "high",
    "The food licence belongs to another business than the business licence.",
    "食品许可证与营业执照不属于同一经营主体。",
)
FOOD_LICENCE_DIFFERS = Rule(
    "food_licence_differs",
    "low",
    "The two licences have one credit code but differ in this field, as after a change: {}.",
    "两份证照的信用代码相同，但此字段不同，可能发生过变更：{}。",
)
DECLARED_NAME_MISMATCH = Rule(
    "declared_name_mismatch",
    "high",
    "The declared business name is not the one on the licence.",
    "填报的名称与证照不一致。",
)
DECLARED_CODE_MISMATCH = Rule(
    "declared_code_mismatch",
    "high",
    "The declared code is not the one on the documents.",
    "填报的代码与证件不一致。",
)
DECLARED_CODE_MISTYPED = Rule(
    "declared_code_mistyped",
    "low",
    "The declared code fails its checksum and nearly matches the documents: a typing error.",
    "填报的代码未通过校验，且与证件仅有细微差别，应为录入错误。",
    resubmit=True,
)
DECLARED_PERSON_MISMATCH = Rule(
    "declared_person_mismatch",
    "high",
    "The declared person is not the one on the documents.",
    "填报的姓名与证件不一致。",
)
ID_TERM_AGE_MISMATCH = Rule(
    "id_term_age_mismatch",
    "high",
    "The ID card's term is not the one for the holder's age when it was issued.",
    "身份证有效期与持证人签发时的年龄不符。",
)
SEVERAL_BUSINESSES = Rule(
    "several_businesses",
    "high",
    "The submission has the licences of two different businesses.",
    "同一次提交中有两家不同经营主体的营业执照。",
)
BUSINESS_MISMATCH = Rule(
    "business_mismatch",
    "high",
    "This document belongs to another business than the licence: {}.",
    "此证件与营业执照不属于同一经营主体：{}。",
)
NAME_CLOSE = Rule(
    "name_close",
    "low",
    "In the check '{}', the names differ only in a rare or doubtful character.",
    "在“{}”检查中，名称仅有生僻字或存疑字不同。",
)
CHECK_BLOCKED = Rule(
    "check_blocked",
    "low",
    "The check '{}' could not run, because a field that it needs could not be read.",
    "所需字段无法辨认，“{}”检查未能进行。",
    resubmit=True,
)

# The file.

EDITING_SOFTWARE = Rule(
    "editing_software",
    "low",
    "The file was saved by {}. Honest merchants also use editors, to crop or add a watermark.",
    "文件曾由 {} 保存。正常商户也会用此类软件裁剪或加水印。",
)
AI_LABEL = Rule(
    "ai_label",
    "high",
    "The file's metadata says that AI made or changed the picture ({}).",
    "文件的元数据标明图片由人工智能生成或修改（{}）。",
)
PDF_FIELD_OVERLAID = Rule(
    "pdf_field_overlaid",
    "high",
    "A field is PDF text laid over a scan, while the other fields are part of the scan.",
    "某字段是叠加在扫描件上的 PDF 文字，而其他字段属于扫描件本身。",
)
PDF_TEXT_OVERLAID = Rule(
    "pdf_text_overlaid",
    "low",
    "PDF text is laid over a scan, outside the fields that were read.",
    "扫描件上叠加了 PDF 文字，位于已识别字段之外。",
)

# The picture's quality.

BLURRED = Rule(
    "blurred", "low", "The picture is too blurred to read.", "图片模糊，无法辨认。", True
)
GLARE = Rule("glare", "low", "Glare hides part of the document.", "反光遮挡了部分内容。", True)
LOW_RESOLUTION = Rule(
    "low_resolution",
    "low",
    "The picture has too few pixels to read.",
    "图片分辨率过低，无法辨认。",
    True,
)
CROPPED = Rule(
    "cropped",
    "low",
    "The edge of the picture cuts through the document's text.",
    "图片边缘截断了证件内容。",
    True,
)

# Stamps, watermarks and covered fields.

AI_MARK = Rule(
    "ai_mark",
    "high",
    "The picture bears the mark of an AI generator.",
    "图片上有人工智能生成的标识。",
)
SPECIMEN_MARK = Rule(
    "specimen_mark",
    "low",
    "The document is marked as a specimen.",
    "证件上标有“样本”等字样。",
    review=True,
)
VOID_MARK = Rule(
    "void_mark",
    "high",
    "The document is marked as void or revoked.",
    "证件上标有“作废”“注销”等字样。",
)
PLACEHOLDER_NAME = Rule(
    "placeholder_name",
    "high",
    "The name is a placeholder, as on a template.",
    "名称或姓名是模板中常见的占位文字。",
)
RESTRICTED_USE = Rule(
    "restricted_use",
    "low",
    "A watermark restricts this copy to one use, and does not name this platform.",
    "水印限定了此副本的用途，且未写明本平台。",
)
SITE_WATERMARK = Rule(
    "site_watermark",
    "low",
    "The picture bears the watermark of another website.",
    "图片带有其他网站的水印。",
)
FIELD_COVERED = Rule(
    "field_covered",
    "low",
    "A bar, a mosaic or a blur hides some of this field: {}.",
    "此字段被色块、马赛克或模糊处理遮挡：{}。",
    resubmit=True,
)

# The form of a business licence.

TYPED_PAGE = Rule(
    "typed_page",
    "low",
    "The page has the text of a licence, but neither its emblem nor its border.",
    "页面只有营业执照的文字，没有国徽和边框。",
    review=True,
)
SEAL_MISSING = Rule(
    "seal_missing",
    "high",
    "The licence has no seal where one belongs.",
    "执照上应盖章的位置没有印章。",
)
SEAL_FADED = Rule(
    "seal_faded",
    "low",
    "The seal is too faint to be seen. A clear picture of the original is needed.",
    "看不清印章，请提交原件的清晰照片。",
    resubmit=True,
)
EMBLEM_MISSING = Rule(
    "emblem_missing", "high", "The licence has no emblem above its title.", "执照标题上方没有国徽。"
)
BORDER_MISSING = Rule(
    "border_missing", "low", "The licence has no visible border.", "执照上看不到边框。"
)
QR_CODE_MISSING = Rule(
    "qr_code_missing",
    "low",
    "Licences of this layout have a QR code, and this one shows none.",
    "此版式的执照应有二维码，但图中没有。",
)
SEAL_NOT_RED = Rule(
    "seal_not_red",
    "low",
    "The emblem has colour, but the seal is not red.",
    "国徽是彩色的，印章却不是红色。",
)
FORM_CROPPED = Rule(
    "form_cropped",
    "low",
    "The picture leaves out the licence's emblem or seal. It must show the whole sheet.",
    "图片未包含执照的国徽或印章，请拍摄完整的执照。",
    resubmit=True,
)
REGISTRY_PAGE = Rule(
    "registry_page",
    "low",
    "This is a page of a company registry's website, and not the licence.",
    "这是企业信息查询网站的页面，不是营业执照。",
    resubmit=True,
)
LAYOUT_DATE_MISMATCH = Rule(
    "layout_date_mismatch",
    "high",
    "Licences of this layout were not issued at this date.",
    "该日期前后并不使用此版式的执照。",
)
SEAL_PLACE_MISMATCH = Rule(
    "seal_place_mismatch",
    "high",
    "The seal is from another province than both the credit code and the address.",
    "印章上的登记机关与信用代码、住所都不在同一省份。",
)

# Copies.

PHOTOCOPY = Rule(
    "photocopy",
    "low",
    "The document has no colour: it is a photocopy or a grey scan.",
    "证件没有色彩，是复印件或灰度扫描件。",
)
SCREEN_PHOTO = Rule(
    "screen_photo",
    "low",
    "The picture has the fine, regular pattern of a photo of a screen.",
    "图片带有翻拍屏幕特有的细密规则纹路。",
)

# Credit codes.

CREDIT_CODE_INVALID = Rule(
    "credit_code_invalid",
    "high",
    "The credit code is clearly printed, and fails its checksum.",
    "统一社会信用代码印刷清晰，但未通过校验。",
)

EARLY_CREDIT_CODE = Rule(
    "early_credit_code",
    "low",
    "The credit code fails its checksum, as some that Fujian issued in 2015 do.",
    "统一社会信用代码未通过校验；福建 2015 年试点期间发放的部分代码也是如此。",
)
CODE_DATE_MISMATCH = Rule(
    "code_date_mismatch",
    "high",
    "Codes of this style were no longer given out when the business was founded.",
    "该经营主体成立时，已不再发放这种样式的信用代码。",
)

# Dates and terms.

EXPIRED = Rule("expired", "low", "The document expired on {}.", "证件已于 {} 过期。", resubmit=True)
DATES_OUT_OF_ORDER = Rule(
    "dates_out_of_order",
    "high",
    "The document's term ends before it begins.",
    "证件的有效期截止日早于起始日。",
)
DATE_IN_FUTURE = Rule(
    "date_in_future",
    "high",
    "The document is dated {}, which is in the future.",
    "证件上的日期 {} 尚未到来。",
)
DATE_AFTER_SUBMISSION = Rule(
    "date_after_submission",
    "low",
    "The document is dated {}, after the date that it is assessed for.",
    "证件上的日期 {} 晚于评估基准日。",
)

# Business licences.

ENTITY_TYPE_MISMATCH = Rule(
    "entity_type_mismatch",
    "high",
    "The credit code is for another type of business than the licence states.",
    "统一社会信用代码的机构类别与执照上的类型不符。",
)
CONVERTED_BUSINESS = Rule(
    "converted_business",
    "low",
    "The company has a sole trader's credit code, as after a conversion.",
    "企业使用个体工商户的信用代码；“个转企”后代码不变。",
)
ISSUED_BEFORE_FOUNDED = Rule(
    "issued_before_founded",
    "high",
    "The licence was issued before the business was founded.",
    "执照的发照日期早于成立日期。",
)
LICENCE_SUPERSEDED = Rule(
    "licence_superseded",
    "low",
    "The licence has no credit code. Such licences were replaced by 2018.",
    "执照上没有统一社会信用代码，此类旧版执照已于 2018 年前换发，请提交新版执照。",
    resubmit=True,
)
REGION_UNKNOWN = Rule(
    "region_unknown",
    "high",
    "The credit code names a province that does not exist.",
    "统一社会信用代码中的省级行政区划不存在。",
)
REGION_MISMATCH = Rule(
    "region_mismatch",
    "low",
    "The credit code is from another province than the address, as after a move.",
    "统一社会信用代码的登记地与住所不在同一省份。企业迁址后代码不变。",
)
QR_CODE_MISMATCH = Rule(
    "qr_code_mismatch",
    "high",
    "The QR code holds another credit code than the printed one.",
    "二维码中的统一社会信用代码与印刷的不一致。",
)
QR_FIELD_MISMATCH = Rule(
    "qr_field_mismatch",
    "high",
    "The QR code and the print differ in this field: {}.",
    "二维码的内容与印刷的不一致：{}。",
)
REGISTRATION_NUMBER_INVALID = Rule(
    "registration_number_invalid",
    "low",
    "The registration number fails its checksum, as some genuine early ones do.",
    "注册号未通过校验；部分早期的真实注册号也是如此。",
)

# Food licences.

FOOD_LICENCE_NUMBER_INVALID = Rule(
    "food_licence_number_invalid",
    "low",
    "The licence number fails its checksum, as some genuine ones do.",
    "许可证编号未通过校验；部分真实编号也是如此。",
)

# The back of an ID card.

ID_TERM_INVALID = Rule(
    "id_term_invalid",
    "high",
    "ID cards are issued for 5, 10 or 20 years, and this term is none of them.",
    "身份证有效期应为 5 年、10 年或 20 年，此证均不符合。",
)

# The front of an ID card.

ID_NUMBER_INVALID = Rule(
    "id_number_invalid",
    "high",
    "The ID number is clearly printed, and fails its checksum or holds no real date.",
    "身份号码印刷清晰，但未通过校验，或其中的出生日期不存在。",
)
ID_REGION_UNKNOWN = Rule(
    "id_region_unknown",
    "high",
    "The ID number names a province that does not exist.",
    "身份号码中的省级行政区划不存在。",
)
BIRTH_DATE_MISMATCH = Rule(
    "birth_date_mismatch",
    "high",
    "The printed date of birth is not the one in the ID number.",
    "印刷的出生日期与身份号码中的不一致。",
)
SEX_MISMATCH = Rule(
    "sex_mismatch",
    "high",
    "The printed sex is not the one in the ID number.",
    "印刷的性别与身份号码中的不一致。",
)

# Passports.

MRZ_CHECK_FAILED = Rule(
    "mrz_check_failed",
    "high",
    "The machine-readable zone is clearly printed, and this check digit is wrong: {}.",
    "机读区印刷清晰，但此校验位有误：{}。",
)

SPECIMEN_CODES = frozenset(
    each.code
    for each in (
        *(SPECIMEN_MARK, TYPED_PAGE, FORM_CROPPED, EMBLEM_MISSING, BORDER_MISSING),
        *(
            SEAL_MISSING,
            SEAL_FADED,
            SEAL_NOT_RED,
            QR_CODE_MISSING,
            CODE_DATE_MISMATCH,
            LAYOUT_DATE_MISMATCH,
        ),
    )
)
"""What sets kanhe's own specimens apart from real documents, on purpose."""

# Reading.

FIELD_UNREADABLE = Rule(
    "field_unreadable", "low", "This field could not be read: {}.", "无法辨认此字段：{}。", True
)
