"""The kinds of document. A module here that defines `KIND` is found by itself."""

import functools
import importlib
import pkgutil

from kanhe.documents.kinds._kind import Kind

OTHER = "other"


@functools.cache
def all_kinds() -> dict[str, Kind]:
    names = sorted(each.name for each in pkgutil.iter_modules(__path__) if each.name[0] != "_")
    kinds: list[Kind] = [importlib.import_module(f"{__name__}.{name}").KIND for name in names]
    return {kind.name: kind for kind in kinds}
