"""Invented text with the shape of a form's values. Labels and sentences are random characters."""

from collections.abc import Sequence
from typing import NamedTuple

from numpy.random import Generator

from kanhe.features.visual.segments import Role

_COMMON = (
    "一二三十人大中小上下工业山水天中门开口日月田王文方元丰永兴东西南北京海江河州安平长宁广华新金光明立"
    "达通利成发信德源鑫盛泰恒瑞宏远嘉顺创博凯龙阳城村园区镇乡街道路号楼室层栋单市省县电子机械设备材料"
    "产品生物食用百货服装务技术销售加制造批零经营项目依法须准的后可展活动及与不含化学建筑程管理咨询网络"
    "李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁伟芳娜敏静丽强磊军洋勇艳杰娟涛超秀霞刚桂英玉红志国春"
)
_ALL = bytes(each for a in range(0xB0, 0xD7) for b in range(0xA1, 0xFF) for each in (a, b)).decode(
    "gb2312"
)
_TRADES = ("科技", "贸易", "实业", "建材", "机械", "电子商务", "食品", "")
_ENDINGS = ("有限公司",) * 4 + ("有限责任公司", "股份有限公司", "店", "厂")
_TYPES = (
    "有限责任公司",
    "有限责任公司(自然人独资)",
    "有限责任公司（自然人投资或控股）",
    "个体工商户",
    "其他有限责任公司",
    "股份有限公司(非上市、自然人投资或控股)",
    "法人商事主体【有限责任公司】",
)
_DIGITS, _LETTERS = "0000111223456789", "0123456789ABCDEFGHJKLMNPQRTUWXY"


class Entry(NamedTuple):
    field: str
    """Empty for text that is no field."""
    role: Role
    text: str


class Writer:
    def __init__(self, rng: Generator) -> None:
        self._rng, self._used = rng, list(_COMMON[:1])

    def words(self, fewest: int, most: int) -> str:
        """Random characters. As in real text, some have appeared on the page before."""
        for _ in range(count := int(self._rng.integers(fewest, most + 1))):
            source = (self._used, _COMMON, _COMMON, _COMMON, _COMMON, _ALL)[self._rng.integers(6)]
            self._used.append(self._one_of(source))
        return "".join(self._used[len(self._used) - count :])

    def entries(self) -> list[Entry]:
        """The fields of one form, in random order."""
        rng, pick, words = self._rng, self._one_of, self.words
        place, date, mark = words(2, 2), self._date(), pick(["", "", "", " "])
        name = (
            place
            + pick(["", "", "市", "市", "省", "（" + words(2, 2) + "）"])
            + words(2, 5)
            + pick(_TRADES)
            + pick(_ENDINGS)
        )
        code = self._figures(8) + self._figures(10, pick([_DIGITS, _LETTERS]))
        capital = pick(["壹贰叁伍陆捌", "12358"])
        amount = pick(capital) + ("00" if capital.isascii() else pick(["佰", "仟", "拾", "佰伍拾"]))
        address = (
            f"{place}市{words(2, 3)}区{words(2, 5)}路{self._figures(int(rng.integers(1, 4)))}号"
        )
        end = pick(["长期", "永久", "****", "    年  月  日", self._date(), "2039" + date[4:]])
        key = {
            "code": code,
            "name": name,
            "person": words(2, 3),
            "capital": pick(["", "", "人民币"]) + amount + pick(["万元整", "万圆整", "万元"]),
            # A term often repeats a date, which must not be taken for a copy.
            "date": date,
            "term": pick(["长期", *[f"{date}{mark}至{mark}{end}"] * 3]),
        }
        minor = {
            "type": pick(_TYPES),
            "address": address
            + pick(["", words(2, 5), f"{self._figures(1)}-A{self._figures(3)}室"]),
        }
        entries = [
            Entry(field, role, text)
            for role, group in ((Role.KEY_FIELD, key), (Role.FIELD, minor))
            for field, text in group.items()
        ]
        return [entries[index] for index in rng.permutation(len(entries))]

    def sentence(self, length: int) -> Entry:
        text = "".join(self.words(2, 7) + self._one_of("、、，；。") for _ in range(length // 3))
        if self._rng.random() < 0.25:
            figures = self._figures(int(self._rng.integers(3, 9)))
            return Entry("", Role.FIGURES, (text[:4] + figures + text[4:])[:length])
        return Entry("", Role.WORDS if self._rng.random() < 0.6 else Role.UNREAD, text[:length])

    def _date(self) -> str:
        year, month, day = self._rng.integers((1998, 1, 1), (2040, 13, 29))
        forms = ["{}年{:02}月{:02}日"] * 6 + ["{} 年 {} 月 {} 日", "{}.{:02}.{:02}"]
        return self._one_of(forms).format(year, month, day)

    def _figures(self, count: int, alphabet: str = _DIGITS) -> str:
        return "".join(self._one_of(alphabet) for _ in range(count))

    def _one_of(self, choices: Sequence[str]) -> str:
        return choices[int(self._rng.integers(len(choices)))]
