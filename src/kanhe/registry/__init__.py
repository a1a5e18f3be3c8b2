"""The platform's company registry: a table that is imported once, or an HTTP endpoint."""

import os
from pathlib import Path

from kanhe._base.extras import require
from kanhe.registry.businesses import Registry
from kanhe.registry.index import IndexedRegistry


def open_registry(source: str | os.PathLike[str], *, cache: bool = True) -> Registry:
    """Open a registry. A file is imported first, unless the cache has its index.

    Args:
        source: The path of a CSV or xlsx file, or the address of an endpoint.
        cache: Whether to keep a file's index for the next run.

    Example:
        with contextlib.closing(open_registry("registry.csv")) as registry:
            print(registry.with_code("91350100M000100Y43"))
    """
    if isinstance(source, str) and "://" in source:
        require("service")
        from kanhe.registry.endpoint import RegistryEndpoint

        return RegistryEndpoint(source)
    return IndexedRegistry(Path(source), cache=cache)
