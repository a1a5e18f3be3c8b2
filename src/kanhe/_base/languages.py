"""The ways in which people name the two languages of kanhe's messages."""

import re
from typing import Literal

from kanhe._base.errors import UsageError

LANGUAGE_TAG = r"^([eE][nN]|[zZ][hH])([-_.][A-Za-z0-9]+)*$"
"""A language, then any script, region or encoding: zh, zh-CN, zh-Hans-CN or en_US.UTF-8."""


def language_named(tag: str) -> Literal["en", "zh"]:
    if not (isinstance(tag, str) and re.fullmatch(LANGUAGE_TAG, tag)):
        raise UsageError(f"the language must be 'en' or 'zh', or a form such as zh-CN, not {tag!r}")
    return "zh" if tag.lower().startswith("zh") else "en"
