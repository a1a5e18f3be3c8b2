"""What a forger would write in place of a value."""

import re

_ALPHABETS = (
    "0123456789",
    "ABCDEFGHKLNPRTUXY",
    "abcdeghknopsu",
    "壹贰叁肆伍陆柒捌玖",
    "拾佰仟",
)
_WORDS = ("有限责任 股份有限", "自然 外国", "独资 合资 控股", "个体 合伙", "科技 贸易 实业 建材")
_NAMES = "华盛达鑫源恒泰瑞丰宏远金海通诚信德安嘉永顺创新博凯"
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗"
_GIVEN_NAMES = "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超霞平刚建国志文"


def person(rng):
    return rng.choice(_SURNAMES) + "".join(rng.sample(_GIVEN_NAMES, rng.choice((1, 2, 2))))


def shape(text):
    """Equal for texts that could stand in each other's place."""
    for pattern, mark in (
        ("[0-9]", "0"),
        ("[A-Z]", "A"),
        ("[a-z]", "a"),
        ("[壹贰叁肆伍陆柒捌玖]", "1"),
    ):
        text = re.sub(pattern, mark, text)
    return re.sub("(?![年月日万拾佰仟])[一-鿿]", "字", text)


def plausible(field, text):
    if field == "date" and (found := re.fullmatch(r"(\d+)年(\d+)月(\d+)日", text)):
        year, month, day = map(int, found.groups())
        return 1980 < year < 2070 and 0 < month < 13 and 0 < day < 32
    return field != "capital" or not re.match(r"0\d", text)


def reworded(run, rng):
    """Other text of the same length."""
    for words in map(str.split, _WORDS):
        if old := next((word for word in words if word in run.text), None):
            return run.text.replace(old, rng.choice([word for word in words if word != old]))
    if run.field == "entity_type":
        return run.text
    # A whole date with every digit drawn anew is seldom a date.
    share = 0.4 if run.field == "date" and len(run.text) > 4 else 0.9
    return "".join(_other(c, run.field, rng) if rng.random() < share else c for c in run.text)


def _other(character, field, rng):
    for alphabet in _ALPHABETS:
        if character in alphabet:
            return rng.choice(alphabet)
    free = field in ("name", "address", "other") and shape(character) == "字"
    return (
        rng.choice(_NAMES)
        if free and character not in "省市区县镇路街号有限责任公司"
        else character
    )
