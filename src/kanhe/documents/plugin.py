"""Kinds and checks that users add from their own packages."""

import datetime
import functools
import hashlib
import importlib
import importlib.metadata
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kanhe._base.errors import KanheError, UsageError
from kanhe.documents.document import Document
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.glossary import add_terms
from kanhe.documents.kind import Kind
from kanhe.documents.submission import Declared

ENTRY_POINTS = "kanhe.plugins"
_NAME = re.compile("[a-z][a-z_]{0,39}")


class Context(NamedTuple):
    """What a check may look at, beside its own document."""

    documents: Sequence[Document]
    """All those of the submission."""
    declared: Declared
    as_of: datetime.date


@dataclass(frozen=True, eq=False)
class Plugin:
    """Further kinds of document, and further checks.

    Args:
        kinds: The kinds that it reads. It must then be a top-level name of an importable module.
        checks: Functions that take a document and its `Context`, and give that document's findings.
        rules: Every finding that its kinds and checks can give.
        chinese: The Chinese for the names of its kinds and fields.

    Example:
        PLUGIN = kanhe.plugins.Plugin(checks=[check_age], rules=[TOO_YOUNG])
    """

    kinds: Sequence[Kind] = ()
    checks: Sequence[Callable[[Document, Context], Iterable[RawFinding]]] = ()
    rules: Sequence[Rule] = ()
    chinese: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (*(each.name for each in self.kinds), *(each.code for each in self.rules)):
            if not _NAME.fullmatch(name):
                raise UsageError(f"{name!r} must be up to 40 small letters and underscores")


class Source(NamedTuple):
    """Where a worker process finds a plug-in that has kinds."""

    module: str
    name: str


_registered: dict[Plugin, Source | None] = {}


def plugins() -> tuple[Plugin, ...]:
    """Those that are installed, and those that were registered."""
    _load_installed()
    return tuple(_registered)


def register(plugin: Plugin) -> None:
    """Add a plug-in to this process. Call it before you make a `Policy` or an `Assessor`.

    Args:
        plugin: The plug-in. One that is installed with an entry point needs no such call.

    Example:
        kanhe.plugins.register(my_checks.PLUGIN)
    """
    if not isinstance(plugin, Plugin):
        raise UsageError(f"a plug-in must be a kanhe.plugins.Plugin, not a {type(plugin).__name__}")
    _registered[plugin] = _source_of(plugin) if plugin.kinds else None
    add_terms(plugin.chinese)


def sources() -> tuple[Source, ...]:
    return tuple(source for plugin in plugins() if (source := _registered[plugin]))


def import_folders() -> list[Path]:
    """The folders from which a worker can import the `sources`."""
    tops = (Path(sys.modules[each.module.partition(".")[0]].__file__ or "") for each in sources())
    return [each.parents[each.stem == "__init__"] for each in tops]


def sources_digest() -> str:
    """Changes with the code of the plug-ins that read, so that what they read is cached apart."""
    code = b"".join(
        Path(sys.modules[each.module].__file__ or "").read_bytes() for each in sources()
    )
    return f"-{hashlib.sha256(code).hexdigest()[:12]}" if code else ""


def use(wanted: Iterable[Source]) -> None:
    """In a worker: have the plug-ins of its parent."""
    for module, name in wanted:
        if (plugin := getattr(importlib.import_module(module), name)) not in _registered:
            _registered[plugin] = Source(module, name)


@functools.cache
def _load_installed() -> None:
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        try:
            register(entry.load())
        except Exception as error:  # Going on without its checks would accept too much.
            raise KanheError(f"the plug-in {entry.value} cannot be loaded: {error}") from error


def _source_of(plugin: Plugin) -> Source:
    for module_name, module in list(sys.modules.items()):
        if module_name != "__main__" and getattr(module, "__file__", None):
            for name, value in list(vars(module).items()):
                if value is plugin:
                    return Source(module_name, name)
    raise UsageError(
        "a plug-in with kinds must be a top-level name in a module that you import, as the "
        "processes that read files import it too"
    )
