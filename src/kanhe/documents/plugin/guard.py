"""Turning a plug-in's faults into failures that lead to review, and that name no personal data."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from kanhe._base.errors import KanheError
from kanhe._base.languages import Bilingual
from kanhe.documents import rules
from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.kind import Kind
from kanhe.documents.plugin.interface import Check, Context, Plugin

T = TypeVar("T")
_log = logging.getLogger(__name__)
_OWN_CODES = frozenset(each.code for each in vars(rules).values() if isinstance(each, Rule))
_FAILED = Bilingual(
    "`{}` of the plug-in's kind {} raised {}", "插件的证件类型 {1} 在 `{0}` 中出错：{2}"
)


class PluginFailed(KanheError):
    """A plug-in's kind failed while it read a page."""


class UnknownFinding(KanheError):
    """A plug-in gave a finding that is not among its rules."""


def guarded(plugin: Plugin) -> Plugin:
    """The same plug-in. Its kinds' checks are among its `checks`, where a failure is caught."""
    codes = _OWN_CODES | {each.code for each in plugin.rules}
    return dataclasses.replace(
        plugin,
        kinds=[_guarded_kind(each, codes) for each in plugin.kinds],
        checks=[
            _guarded_check(each, codes) for each in (*map(_check_of, plugin.kinds), *plugin.checks)
        ],
    )


def _check_of(kind: Kind) -> Check:
    def check(document: Document, context: Context) -> Iterable[RawFinding]:
        return kind.check(document, context.as_of) if document.kind == kind.name else ()

    check.__name__ = f"of the kind {kind.name}"
    return check


def _guarded_check(check: Check, codes: frozenset[str]) -> Check:
    @functools.wraps(check)
    def run(document: Document, context: Context) -> list[RawFinding]:
        try:
            return _findings(check(document, context) or (), codes)
        except UnknownFinding as error:
            _log.warning("warning: %s", error)
            raise

    return run


def _guarded_kind(kind: Kind, codes: frozenset[str]) -> Kind:
    def guard(name: str, checked: Callable[[Any], T]) -> Callable[..., T]:
        def run(*arguments: object) -> T:
            try:
                return checked(getattr(kind, name)(*arguments))
            except Exception as error:
                # Only its type, as its message may hold personal data.
                cause = type(error).__name__ + f" ({error})" * isinstance(error, UnknownFinding)
                raise PluginFailed(_FAILED.fill(name, kind.name, cause)) from None

        return run

    def finished(document: Document) -> Document:
        _fields(document.fields)
        _findings(document.findings, codes)
        return document

    return dataclasses.replace(
        kind,
        read=guard("read", lambda fields: None if fields is None else _fields(fields)),
        check=lambda document, day: (),
        also_needs=guard("also_needs", list),
        finish=guard("finish", finished),
        skips=guard("skips", bool),
    )


def _fields(fields: Fields) -> Fields:
    if not all(isinstance(each, Field) and each.confidences for each in fields.values()):
        raise TypeError
    return fields


def _findings(given: Iterable[RawFinding], codes: frozenset[str]) -> list[RawFinding]:
    findings = list(given)
    for each in findings:
        if not isinstance(each, RawFinding):
            raise TypeError
        if each.code not in codes:
            raise UnknownFinding(f"the finding {each.code!r} is not in its plug-in's rules")
    return findings
