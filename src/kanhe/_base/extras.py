"""Naming the extra that a command needs, in place of an import error."""

import importlib.util
from typing import Literal

from kanhe._base.errors import KanheError

Extra = Literal["documents", "model", "demo", "privacy", "image", "service", "cluster"]

_DOCUMENTS = (
    *("cv2", "openvino", "rapidocr", "PIL", "pypdfium2", "stdnum", "zxingcpp"),
    *("jinja2", "manimgx_fonts_cjk"),
)
_MODEL = (*_DOCUMENTS, "torch", "sklearn")
_MODULES = {
    "documents": _DOCUMENTS,
    "model": _MODEL,
    "privacy": ("dp_accounting",),
    "service": (
        *_DOCUMENTS,
        "fastapi",
        "uvicorn",
        "python_multipart",
        "sqlalchemy",
        "alembic",
        "psycopg",
        "argon2",
        "httpx",
    ),
    "cluster": ("distributed",),
    "image": ("sevsnpmeasure",),
    "demo": (*_MODEL, "faker"),
}


def missing_module(extra: Extra) -> str | None:
    return next((each for each in _MODULES[extra] if importlib.util.find_spec(each) is None), None)


def require(extra: Extra) -> None:
    if module := missing_module(extra):
        raise KanheError(
            f"this needs the extra '{extra}', and {module} is not installed. In kanhe's "
            f"folder, run: pip install '.[{extra}]' (or '.[all]' for everything)"
        )
