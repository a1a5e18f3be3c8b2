"""The text modality: the form's own words, the layout, and how well the page read.

The model is shared, so nothing here can hold a name or a number: the vocabulary is fixed, and the
only values are two years, on a coarse scale.
"""

import numpy as np

from kanhe.documents.document import Document
from kanhe.documents.sheet import Sheet

_VOCABULARY = (
    *(
        "营业执照",
        "副本",
        "统一社会信用代码",
        "注册号",
        "法定代表人",
        "经营者",
        "负责人",
        "注册资本",
    ),
    *("成立日期", "注册日期", "营业期限", "经营范围", "有限责任公司", "个体工商户", "许可证编号"),
    *("姓名", "出生", "住址", "公民身份号码", "签发机关", "有效期限"),
)
_FIELDS = ("credit_code", "id_number", "name", "representative", "established", "birth_date")
_YEARS = ("established", "valid_from")
TEXT_FEATURES = len(_VOCABULARY) + len(_FIELDS) + 2 * len(_YEARS) + 6


def text_features(sheet: Sheet, document: Document) -> np.ndarray:
    text = "\n".join(line.text for line in sheet.skimmed)
    confidences = [glyph.confidence for line in sheet.skimmed for glyph in line.glyphs] or [0.0]
    heights = [line.height for line in sheet.lines] or [1.0]
    usual_height = float(np.median(heights))
    values: list[float] = [word in text for word in _VOCABULARY]
    values += [
        min(field.confidences) if (field := document.fields.get(name)) else 0 for name in _FIELDS
    ]
    for name in _YEARS:
        field = document.legible(name)
        values += [1, float(np.clip((field.date.year - 2018.5) / 4, -2, 2))] if field else [0, 0]
    values += [
        float(np.mean(confidences)),
        float(np.mean(np.array(confidences) < 0.9)),
        sum(map(str.isdigit, text)) / max(len(text), 1),
        np.log1p(len(sheet.lines)) / 4,
        float(np.std(np.log(heights))),
        np.log(max(heights) / usual_height) / 2,
    ]
    return np.array(values, np.float32)
