"""Text that a merchant or a reviewer reads, in English and in Chinese."""

import re
from collections.abc import Iterable
from typing import Literal, Self

from kanhe._base.errors import UsageError

Language = Literal["en", "zh"]
LANGUAGE_TAG = r"^([eE][nN]|[zZ][hH])([-_.][A-Za-z0-9]+)*$"
"""A language, then any script, region or encoding: zh, zh-CN, zh-Hans-CN or en_US.UTF-8."""


def language_named(tag: str) -> Language:
    if not (isinstance(tag, str) and re.fullmatch(LANGUAGE_TAG, tag)):
        raise UsageError(f"the language must be 'en' or 'zh', or a form such as zh-CN, not {tag!r}")
    return "zh" if tag.lower().startswith("zh") else "en"


class Bilingual(str):
    """English text that also carries its Chinese.

    It is a `str`, so it can be the message of any error, and logs show the English. The methods
    of `str` drop the Chinese: build longer texts with `fill` and `joining`.
    """

    chinese: str

    def __new__(cls, english: str, chinese: str | None = None) -> Self:
        self = super().__new__(cls, english)
        self.chinese = english if chinese is None else chinese
        return self

    def fill(self, *parts: object) -> "Bilingual":
        """Like `format`. A part that is bilingual, or an error, appears in each language."""
        english, chinese = ([in_language(part, each) for part in parts] for each in ("en", "zh"))
        return Bilingual(self.format(*english), self.chinese.format(*chinese))

    def joining(self, parts: Iterable[object]) -> "Bilingual":
        """Like `join`."""
        parts = list(parts)
        english, chinese = ([in_language(part, each) for part in parts] for each in ("en", "zh"))
        return Bilingual(self.join(english), self.chinese.join(chinese))


def in_language(text: object, language: Language) -> str:
    """A text, or an error's message, as a plain string. One with no Chinese stays as it is."""
    if isinstance(text, Exception) and len(text.args) == 1:
        text = text.args[0]
    return text.chinese if language == "zh" and isinstance(text, Bilingual) else str(text)
