"""Kinds and checks that users add from their own packages."""

from kanhe.documents.plugin.guard import PluginFailed
from kanhe.documents.plugin.interface import Context, Plugin
from kanhe.documents.plugin.registration import (
    PluginNotImported,
    plugins,
    register,
    sources,
    use,
)
from kanhe.documents.plugin.source import Source, digest, import_paths

__all__ = [
    "Context",
    "Plugin",
    "PluginFailed",
    "PluginNotImported",
    "Source",
    "digest",
    "import_paths",
    "plugins",
    "register",
    "sources",
    "use",
]
