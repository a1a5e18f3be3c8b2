"""Checking a settings object against its annotations, however it was built."""

import functools
import typing
from typing import Any

import msgspec

from kanhe._base.errors import SettingError


def check_fields(settings: Any) -> None:
    """For `__post_init__`. Values take their annotated form: a list becomes a tuple."""
    for name, kind in _annotations(settings.__class__).items():
        value = getattr(settings, name)
        if getattr(value, "ndim", None) == 0:  # One of numpy's numbers.
            value = value.item()
        try:
            value = msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise SettingError(f"{type(settings).__name__}.{name} is not valid: {error}") from None
        if isinstance(settings, msgspec.Struct):
            msgspec.structs.force_setattr(settings, name, value)
        else:
            object.__setattr__(settings, name, value)


@functools.cache
def _annotations(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind, include_extras=True)
