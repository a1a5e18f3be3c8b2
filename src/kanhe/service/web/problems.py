"""Errors as problem+json (RFC 9457)."""

from http import HTTPStatus

import msgspec
from fastapi import HTTPException, Response


class Problem(msgspec.Struct):
    type: str
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    text = detail.encode(errors="replace").decode()
    body = msgspec.json.encode(Problem("about:blank", HTTPStatus(status).phrase, status, text))
    return Response(body, status, headers, "application/problem+json")


def overloaded(what: str) -> HTTPException:
    return HTTPException(429, f"{what}; try again shortly", {"Retry-After": "2"})


def as_json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")
