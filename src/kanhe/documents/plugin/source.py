"""Where the code of a plug-in with kinds is. The processes that read files import it too."""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kanhe._base.errors import UsageError
from kanhe.documents.plugin.interface import Plugin


class Source(NamedTuple):
    module: str
    name: str


def source_of(plugin: Plugin) -> Source:
    module = sys.modules.get(plugin.module)
    if plugin.module != "__main__" and Path(getattr(module, "__file__", None) or "").is_file():
        for name, value in vars(module).items():
            if value is plugin:
                return Source(plugin.module, name)
    raise UsageError(
        "a plug-in with kinds must be a top-level name in a module that you import, as the "
        "processes that read files import it too"
    )


def import_paths(sources: Sequence[Source]) -> dict[Path, Path]:
    """Each source's outermost package, or its single file, and the folder to import that from."""
    paths = {}
    for source in sources:
        parts = source.module.split(".")
        modules = (sys.modules.get(".".join(parts[: n + 1])) for n in range(len(parts)))
        # A folder without __init__.py has no file, and may hold anything.
        depth, file = next(
            (n, Path(name).absolute())
            for n, each in enumerate(modules)
            if (name := getattr(each, "__file__", None))
        )
        code = file.parent if file.name.startswith("__init__.") else file
        paths[code] = code.parents[depth]
    return paths


def digest(sources: Sequence[Source]) -> str:
    """Changes with the sources' code, so that what they read is cached apart."""
    if not sources:
        return ""
    hashed = hashlib.sha256(repr([tuple(each) for each in sources]).encode())
    for code in import_paths(sources):
        for file in sorted(code.rglob("*")) if code.is_dir() else [code]:
            if file.suffix in (".py", ".so") and file.is_file():
                hashed.update(hashlib.sha256(file.read_bytes()).digest())
    return f"-{hashed.hexdigest()[:12]}"
