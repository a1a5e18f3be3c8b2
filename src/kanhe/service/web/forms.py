"""Reading a form into memory, so that no upload lies in a temporary file unencrypted."""

import asyncio
import sys
from collections.abc import AsyncGenerator

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from kanhe.documents.limits import MAX_FILES

_PATIENCE, _SLOWEST = 20, 20_000  # Seconds, and then bytes a second.


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize  # The gate has limited the body.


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


def text(form: FormData, name: str, longest: int = 200) -> str | None:
    if isinstance(value := form.get(name, ""), UploadFile) or len(value) > longest:
        raise HTTPException(422, f"{name} must be text of up to {longest} characters")
    return value.strip() or None


async def _chunks(request: Request, deadline: asyncio.Timeout) -> AsyncGenerator[bytes, None]:
    """A client that stalls must not keep its place."""
    async for chunk in request.stream():
        now = asyncio.get_running_loop().time()
        deadline.reschedule(min((deadline.when() or now) + len(chunk) / _SLOWEST, now + _PATIENCE))
        yield chunk
