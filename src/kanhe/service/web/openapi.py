"""The API's description. Its objects are msgspec's, whose schemas FastAPI does not know."""

import importlib.metadata
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from kanhe.documents.limits import MAX_FILES
from kanhe.service.web.problems import Problem

_TEXTS = {
    "merchant": "Your id for the merchant. Finding reuse and erasing a merchant need it.",
    "submission": "Your id for this submission. The default is the first file's name.",
    "declared_name": "The business name that the merchant typed.",
    "declared_code": "The credit code or ID number that the merchant typed.",
    "declared_person": "The person that the merchant named.",
}
UPLOAD_FORM: dict[str, Any] = {
    "type": "object",
    "required": ["files"],
    "additionalProperties": False,
    "properties": {
        "files": {
            "type": "array",
            "items": {"type": "string", "format": "binary"},
            "minItems": 1,
            "maxItems": MAX_FILES,
            "description": "One merchant's documents: pictures or PDFs.",
        },
        **{
            name: {"type": "string", "maxLength": 200, "description": each}
            for name, each in _TEXTS.items()
        },
        "submitted_at": {
            "type": "string",
            "format": "date",
            "description": "Expiry is judged on this day.",
        },
    },
}
_COMPONENTS: dict[str, Any] = {}


def described(scope: str | None, answers: dict[int, Any], body: Any = None) -> dict[str, Any]:
    responses = {
        str(status): {"description": HTTPStatus(status).phrase, "content": _content(kind)}
        for status, kind in answers.items()
    }
    responses["default"] = {"description": "An error", "content": _content(Problem)}
    operation: dict[str, Any] = {
        "x-responses": responses,
        "security": [{"key": [scope]}] if scope else [],
    }
    if body:
        content = (
            {"multipart/form-data": {"schema": body}} if isinstance(body, dict) else _content(body)
        )
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def specification(app: FastAPI) -> dict[str, Any]:
    found = get_openapi(
        title="Kanhe", version=importlib.metadata.version("kanhe"), routes=app.routes
    )
    for operation in (each for path in found["paths"].values() for each in path.values()):
        operation["responses"] = operation.pop("x-responses")  # In place of FastAPI's guesses.
    key = {"type": "http", "scheme": "bearer"}
    return found | {"components": {"schemas": _COMPONENTS, "securitySchemes": {"key": key}}}


def _content(kind: Any) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components(
        [kind], ref_template="#/components/schemas/{name}"
    )
    _COMPONENTS.update(components)
    media = {Problem: "application/problem+json", str: "text/plain"}.get(kind, "application/json")
    return {media: {"schema": schema}}
