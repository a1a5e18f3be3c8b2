"""Reading a form into memory, so that no upload lies in a temporary file unencrypted."""

import asyncio
import codecs
import contextlib
import sys
from collections.abc import AsyncGenerator
from typing import TypeVar

import pydantic
from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from kanhe.documents.limits import MAX_FILES

Model = TypeVar("Model", bound=pydantic.BaseModel)

# A body gets 20 seconds, and one more for each 20,000 bytes, but may never pause for 20.
_PATIENCE, _SLOWEST = 20, 20_000
# Clients often name a smaller charset than the one that they really use.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "ascii": "utf-8"}


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize  # `RequestMiddleware` has limited the body's size.

    def on_part_end(self) -> None:
        """Starlette takes no notice of a stated charset, and reads all but UTF-8 as Latin-1."""
        part = self._current_part
        charset = _charset(self.headers["content-type"]) or "utf-8"
        if part.file:
            name = parse_options_header(part.content_disposition)[1][b"filename"]
            with contextlib.suppress(ValueError, LookupError):  # A garbled file name is harmless.
                part.file.filename = _decoded(name, charset)
            return super().on_part_end()
        charset = _charset(dict(part.item_headers).get(b"content-type", b"")) or charset
        try:
            return self.items.append((part.field_name, _decoded(bytes(part.data), charset)))
        except (ValueError, LookupError):
            raise MultiPartException(
                f"the field {part.field_name!r:.60} is not text in {charset:.40}; send it as "
                "UTF-8, or state its charset in the part's Content-Type"
            ) from None


async def read_form(request: Request) -> FormData:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        async with asyncio.timeout(_PATIENCE) as deadline:
            chunks = _chunks(request, deadline)
            if kind == "multipart/form-data":
                return await _InMemory(
                    request.headers, chunks, max_files=MAX_FILES, max_fields=100
                ).parse()
            if kind == "application/x-www-form-urlencoded":
                return await FormParser(request.headers, chunks).parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
    except (FormParserError, ClientDisconnect, ValueError, LookupError):
        raise HTTPException(400, "the form is damaged or cut short") from None
    except TimeoutError:
        raise HTTPException(408, "the body came too slowly") from None
    raise HTTPException(415, "send the body as multipart/form-data")


async def read_json(request: Request, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(await request.body())
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise HTTPException(422, f"the body is not valid: {cause}") from None


def text(form: FormData, name: str, longest: int = 200) -> str | None:
    if isinstance(value := form.get(name, ""), UploadFile) or len(value) > longest:
        raise HTTPException(422, f"{name} must be text of up to {longest} characters")
    return value.strip() or None


def _charset(content_type: str | bytes) -> str:
    return parse_options_header(content_type)[1].get(b"charset", b"").decode("latin-1")


def _decoded(data: bytes, charset: str) -> str:
    name = codecs.lookup(charset).name
    text = data.decode(_SUPERSETS.get(name, name)).removeprefix("\ufeff")
    text.encode()  # Raises on a lone surrogate, which some codecs let through.
    return text


async def _chunks(request: Request, deadline: asyncio.Timeout) -> AsyncGenerator[bytes, None]:
    """Yield the body, and extend the deadline as data arrives, so a stalled client times out."""
    async for chunk in request.stream():
        now = asyncio.get_running_loop().time()
        deadline.reschedule(min((deadline.when() or now) + len(chunk) / _SLOWEST, now + _PATIENCE))
        yield chunk
