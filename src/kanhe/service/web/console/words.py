"""The console's words. A finding, kind or field that has none, as from a plug-in, still shows."""

import re
import tomllib
from importlib import resources

from kanhe.assessment.rules import RULES
from kanhe.documents.findings import Language, RawFinding

WORDS: dict[str, list[str]] = tomllib.loads(
    (resources.files("kanhe.service.web.console") / "words.toml").read_text("utf-8")
)
_LONGEST = 20


class Words:
    def __init__(self, language: Language) -> None:
        self._language = language

    def __call__(self, key: str, *details: object) -> str:
        word = WORDS[key][self._language == "zh"] if key in WORDS else None
        # A plug-in's field may have the name of a word that needs a detail, such as "page".
        if word and word.count("{}") <= len(details):
            return word.format(*details)
        if key not in RULES:
            return key.replace("_", " ")
        if self._language == "en":
            return key.replace("_", " ").capitalize()
        clause = re.split("[，。；：]", RULES[key].message(RawFinding(key, detail="…"), "zh"))[0]
        return clause if len(clause) <= _LONGEST else f"{clause[: _LONGEST - 1]}…"

    def field(self, name: str, kind: str) -> str:
        """Some fields are printed under another label on one kind of document."""
        return self(own if (own := f"{kind} {name}") in WORDS else name)

    def check(self, name: str) -> str:
        return self(own if (own := f"check {name}") in WORDS else name)
