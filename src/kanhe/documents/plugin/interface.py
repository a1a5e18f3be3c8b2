"""What a plug-in consists of."""

import datetime
import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from kanhe._base.errors import UsageError
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding, Rule, Severity
from kanhe.documents.kind import Kind
from kanhe.documents.submission import Declared

_NAME = re.compile("[a-z][a-z_]{0,39}")


class Context(NamedTuple):
    """What a check may look at, beside its own document."""

    documents: Sequence[Document]
    """All those of the submission."""
    declared: Declared
    as_of: datetime.date


Check = Callable[[Document, Context], Iterable[RawFinding]]


def _running_module() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "")) if frame else ""


@dataclass(frozen=True, eq=False)
class Plugin:
    """Further kinds of document, and further checks.

    Args:
        kinds: The kinds that it reads. It must then be a top-level name of an importable module.
        checks: Functions that take a document and its `Context`, and give that document's findings.
        rules: Every finding of its own that its kinds and checks can give.
        chinese: The Chinese for the names of its kinds, fields and findings.

    Example:
        PLUGIN = kanhe.plugins.Plugin(checks=[check_age], rules=[TOO_YOUNG])
    """

    kinds: Sequence[Kind] = ()
    checks: Sequence[Check] = ()
    rules: Sequence[Rule] = ()
    chinese: Mapping[str, str] = field(default_factory=dict)
    module: str = field(default_factory=_running_module, init=False, repr=False)
    """The module that made it. Others that import it may be a whole application."""

    def __post_init__(self) -> None:
        _check_list("kinds", self.kinds, lambda each: isinstance(each, Kind), "Kind objects")
        _check_list("rules", self.rules, lambda each: isinstance(each, Rule), "Rule objects")
        _check_list("checks", self.checks, callable, "functions")
        for name in (*(each.name for each in self.kinds), *(each.code for each in self.rules)):
            if not _NAME.fullmatch(name):
                raise UsageError(f"{name!r} must be up to 40 small letters and underscores")
        for rule in self.rules:
            _check_rule(rule)


def _check_list(name: str, items: object, fits: Callable[[object], bool], what: str) -> None:
    if not (isinstance(items, Sequence) and all(map(fits, items))):
        raise UsageError(f"a plug-in's {name} must be a list of {what}")


def _check_rule(rule: Rule) -> None:
    if rule.severity not in get_args(Severity):
        raise UsageError(f"the severity of {rule.code!r} must be 'info', 'low' or 'high'")
    try:
        for message in (rule.english, rule.chinese):
            message.format("")
    except (AttributeError, LookupError, ValueError):
        raise UsageError(
            f"each message of {rule.code!r} must be text with at most one {{}}"
        ) from None
