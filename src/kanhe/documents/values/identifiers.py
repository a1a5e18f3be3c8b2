"""The rules of China's identifying numbers."""

import datetime
import re
import unicodedata

from stdnum.cn import ric, uscc
from stdnum.iso7064 import mod_11_10

_LISTING = """
11北京 12天津 13河北 14山西 15内蒙古 21辽宁 22吉林 23黑龙江 31上海 32江苏 33浙江 34安徽 35福建
36江西 37山东 41河南 42湖北 43湖南 44广东 45广西 46海南 50重庆 51四川 52贵州 53云南 54西藏
61陕西 62甘肃 63青海 64宁夏 65新疆
"""
PROVINCES = {int(entry[:2]): entry[2:] for entry in _LISTING.split()}
# The state itself, the Xinjiang Corps, Taiwan, Hong Kong and Macao.
OTHER_REGIONS = {10, 66, 99, 71, 81, 82, 83}

_CREDIT_CODE = re.compile(r"[0-9A-HJ-NP-RTUWXY]{2}[0-9]{6}[0-9A-HJ-NP-RTUWXY]{10}")


def tidy_code(text: str) -> str:
    """A code as typed: no spaces or hyphens, capitals, and the digits that O and I stand for."""
    plain = re.sub(r"[\s'-]", "", unicodedata.normalize("NFKC", text)).upper()
    return plain.translate(str.maketrans("OI×", "01X"))


def is_credit_code(code: str) -> bool:
    """Check by GB 32100. stdnum's own check refuses the letters allowed in the first two places."""
    return bool(_CREDIT_CODE.fullmatch(code)) and uscc.calc_check_digit(code) == code[-1]


def has_organisation_code(code: str) -> bool:
    """Places 9 to 17 of a credit code are a code with a check of its own (GB 11714)."""
    weights = (3, 7, 9, 10, 5, 8, 4, 2)
    total = sum(int(each, 36) * weight for each, weight in zip(code[8:16], weights, strict=True))
    return code[16] == "0123456789X"[-total % 11]


def is_early_fujian_code(code: str) -> bool:
    """Fujian issued the first credit codes, in 2015. Some of Xiamen's fail the checksum."""
    return bool(re.fullmatch(r"9[123]35[0-9]{4}M000[0-9A-Z]{6}", code))


def is_registration_number(number: str) -> bool:
    """The 15 digits that licences had before the credit code."""
    return bool(re.fullmatch(r"[0-9]{15}", number)) and mod_11_10.is_valid(number)


def is_id_number(number: str) -> bool:
    """Check by GB 11643. The region is not looked up, as numbers outlive their regions."""
    if re.fullmatch(r"[0-9]{15}", number):
        return birth_date_in(number) is not None
    return (
        bool(re.fullmatch(r"[0-9]{17}[0-9X]", number))
        and ric.calc_check_digit(number) == number[-1]
    )


def has_known_region(number: str) -> bool:
    """Whether an ID number begins with a province. A foreigner's begins with 9, and then one."""
    digits = number[1:3] if number[0] == "9" else number[:2]
    return int(digits) in {*PROVINCES, 71, 81, 82, 83}


def is_food_licence_number(number: str) -> bool:
    return bool(re.fullmatch(r"(JY|SC)[0-9]{14}", number)) and mod_11_10.is_valid(number[2:])


def birth_date_in(number: str) -> datetime.date | None:
    digits = f"19{number[6:12]}" if len(number) == 15 else number[6:14]
    try:
        return datetime.date(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    except ValueError:
        return None


def sex_in(number: str) -> str:
    return "male" if number[14 if len(number) == 15 else 16] in "13579" else "female"


def is_residence_permit(number: str) -> bool:
    """Permits for residents of Hong Kong, Macao and Taiwan, and for foreigners, have own terms."""
    return number.startswith(("81", "82", "83", "9"))
