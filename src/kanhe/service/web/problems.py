"""Errors as problem+json (RFC 9457)."""

from http import HTTPStatus
from typing import Any

import msgspec
import pydantic
from fastapi import HTTPException, Response


class Problem(pydantic.BaseModel):
    type: str
    title: str
    status: int
    detail: str


_MEDIA_TYPE = "application/problem+json"
ERRORS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "An error",
        "content": {_MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    text = detail.encode(errors="replace").decode()
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=text)
    return Response(body.model_dump_json(), status, headers, _MEDIA_TYPE)


def overloaded(what: str) -> HTTPException:
    return HTTPException(429, f"{what}; try again shortly", {"Retry-After": "2"})


def as_json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")
