"""The plug-ins of this process."""

import functools
import importlib
import importlib.metadata
from collections.abc import Iterable
from typing import NamedTuple

from kanhe._base.errors import KanheError, UsageError
from kanhe.documents.glossary import add_terms
from kanhe.documents.plugin.guard import guarded
from kanhe.documents.plugin.interface import Plugin
from kanhe.documents.plugin.source import Source, source_of

ENTRY_POINTS = "kanhe.plugins"


class PluginNotImported(KanheError):
    """Going on without a plug-in's kinds and checks would accept too much."""


class _Registered(NamedTuple):
    guarded: Plugin
    source: Source | None


_registered: dict[Plugin, _Registered] = {}
_in_worker: tuple[Plugin, ...] | None = None


def plugins() -> tuple[Plugin, ...]:
    """Those that are installed, and those that were registered."""
    if _in_worker is not None:
        return _in_worker
    _load_installed()
    return tuple(each.guarded for each in _registered.values())


def register(plugin: Plugin) -> None:
    """Add a plug-in to this process. Call it before you make a `Policy` or an `Assessor`.

    Args:
        plugin: The plug-in. One that is installed with an entry point needs no such call.

    Example:
        kanhe.plugins.register(my_checks.PLUGIN)
    """
    if not isinstance(plugin, Plugin):
        raise UsageError(f"a plug-in must be a kanhe.plugins.Plugin, not a {type(plugin).__name__}")
    _registered[plugin] = _Registered(guarded(plugin), source_of(plugin) if plugin.kinds else None)
    add_terms(plugin.chinese)


def sources() -> tuple[Source, ...]:
    _load_installed()
    return tuple(each.source for each in _registered.values() if each.source)


def use(wanted: Iterable[Source]) -> None:
    """In a worker: have only these. Others may need files that a worker cannot open."""
    global _in_worker
    _in_worker = tuple(map(_imported, wanted))


@functools.cache
def _imported(source: Source) -> Plugin:
    try:
        return guarded(getattr(importlib.import_module(source.module), source.name))
    except Exception as error:
        raise PluginNotImported(
            f"the plug-in {source.module}:{source.name} cannot be loaded in a worker, which can "
            f"read only installed code and the plug-in's own package: {_described(error)}"
        ) from None


@functools.cache
def _load_installed() -> None:
    for entry in sorted(importlib.metadata.entry_points(group=ENTRY_POINTS), key=lambda e: e.value):
        try:
            register(entry.load())
        except Exception as error:
            raise PluginNotImported(
                f"the plug-in {entry.value} cannot be loaded: {_described(error)}"
            ) from error


def _described(error: Exception) -> str:
    return str(error) if isinstance(error, KanheError) else f"{type(error).__name__}: {error}"
