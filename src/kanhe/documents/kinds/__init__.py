"""The kinds of document. Each public module here defines `KIND`, and has that kind's name."""

import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kanhe.documents.kinds._kind import Kind

OTHER = "other"


@functools.cache
def kind_names() -> tuple[str, ...]:
    """The names of the kinds, found without importing them, which would load the OCR."""
    return tuple(
        sorted(each.name for each in pkgutil.iter_modules(__path__) if each.name[0] != "_")
    )


@functools.cache
def all_kinds() -> dict[str, "Kind"]:
    return {name: importlib.import_module(f"{__name__}.{name}").KIND for name in kind_names()}
