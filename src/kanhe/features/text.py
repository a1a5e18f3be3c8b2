"""The text modality: the form's own words, the layout, and the confidence of the OCR.

The model is shared, so nothing here can hold a name or a number: the vocabulary is fixed, and the
only values are two years, on a coarse scale.
"""

import re

import numpy as np

from kanhe.documents.document import Document
from kanhe.documents.transcript import Transcript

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
_COMPANY_NAME = re.compile(r"(有限|责任|分)公司$|(?<!公)[^司公]$")
_REPEATED = re.compile(r"([^\x00-\x7f]{1,2})\1")
_ENTITY_TYPE = re.compile(
    "(?:其他|有限|责任|股份|分?公司|自然人|法人|投资|[或与的非]|控股|独资|合资|上市|私营|国有|一人|外商|外国|"
    r"中外|内资|台港澳|境内|个体工商户|个人|普通|合伙|企业|商事主体|农民专业合作社|全民|集体|所有制|\W)+"
)
_YEARS = ("established", "valid_from")
TEXT_FEATURES = len(_VOCABULARY) + len(_FIELDS) + 2 * len(_YEARS) + 6 + 4


def text_features(transcript: Transcript) -> np.ndarray:
    lines, document = transcript.lines, transcript.document
    text = "\n".join(line.text for line in lines if line.text)
    confidences = [each for line in lines for each in line.confidences] or [0.0]
    heights = [line.strip.height for line in lines] or [1.0]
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
        np.log1p(len(lines)) / 4,
        float(np.std(np.log(heights))),
        np.log(max(heights) / usual_height) / 2,
    ]
    return np.array([*values, *(2 * each for each in _wording_errors(document))], np.float32)


def _wording_errors(document: Document) -> list[bool]:
    """Wording that a registry would hardly print, and that a hasty forger leaves."""
    values = {name: field.value for name, field in document.fields.items()}
    name, entity = values.get("name", ""), values.get("entity_type", "")
    licence = document.kind == "business_licence"
    dates = {values.get("established"), values.get("valid_from")} - {None}
    return [
        licence and bool(name) and not _COMPANY_NAME.search(name),
        licence and bool(_REPEATED.search(f"{name} {entity}")),
        bool(entity) and not _ENTITY_TYPE.fullmatch(entity),
        licence and len(dates) > 1,
    ]
