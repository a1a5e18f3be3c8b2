"""The console's words. A finding, kind or field that has none, as from a plug-in, still shows."""

import re
import tomllib
from importlib import resources

from kanhe.assessment.rules import RULES
from kanhe.documents.findings import Language, RawFinding
from kanhe.documents.glossary import term, title

WORDS: dict[str, list[str]] = tomllib.loads(
    (resources.files("kanhe.service.web.console") / "words.toml").read_text("utf-8")
)
_LONGEST = 20


class Words:
    def __init__(self, language: Language) -> None:
        self._language = language

    def __call__(self, key: str, *details: object) -> str:
        if key in WORDS:
            return WORDS[key][self._language == "zh"].format(*details)
        if key in RULES and self._language == "zh" and term(key, "zh") == key:
            clause = re.split("[，。；：]", RULES[key].message(RawFinding(key, detail="…"), "zh"))[
                0
            ]
            return clause if len(clause) <= _LONGEST else f"{clause[: _LONGEST - 1]}…"
        # Anything else is an error's text, which is shown as it is.
        return self.name(key) if key.isidentifier() else key

    def name(self, identifier: str, kind: str = "") -> str:
        """What a check, or a field of a `kind` of document, is called."""
        return title(identifier, self._language, kind)

    def value(self, read: str) -> str:
        """Some values, such as "indefinite", are kanhe's words and not the document's."""
        return term(read, self._language)
