"""The API for a platform's back end."""

import asyncio
import contextlib
import datetime
import time
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import FormData, UploadFile

from kanhe.assessment.result import Decision
from kanhe.documents.findings import Language
from kanhe.documents.submission import Declared
from kanhe.features.pipeline.cache import content_key
from kanhe.service.auth.api_keys import Caller
from kanhe.service.lifecycle import Service
from kanhe.service.storage import erasure, records
from kanhe.service.storage.cases import KeyReused, StoredCase, accept, find
from kanhe.service.storage.schema import cases
from kanhe.service.web.api import schemas
from kanhe.service.web.forms import read_form, text
from kanhe.service.web.middleware import ThisService, needing
from kanhe.service.web.openapi import UPLOAD_FORM, described
from kanhe.service.web.problems import as_json, overloaded

router = APIRouter()
Token = Annotated[str, Path(alias="id", pattern="^[0-9a-f]{32}$")]
Lang = Annotated[Language, Query(description="The language of the findings' messages.")]
_WAIT_SECONDS = 60


@router.post(
    "/v1/assessments",
    openapi_extra=described("assess", {200: schemas.Answer, 202: schemas.Summary}, UPLOAD_FORM),
)
async def assess_a_submission(
    request: Request,
    service: ThisService,
    caller: Annotated[Caller, needing("assess")],
    wait: Annotated[bool, Query(description="With false, answer 202 at once.")] = True,
    lang: Lang = "en",
    idempotency_key: Annotated[
        str, Header(max_length=255, description="A repeat with this key gives the first answer.")
    ] = "",
    prefer: Annotated[str, Header(description="`respond-async` is the same as wait=false.")] = "",
) -> Response:
    """Gives 200 with the assessment, or 202 if it takes over a minute or you do not wait. Either
    way the upload is on disk. Poll `Location`, or take the webhook."""
    admission, store = request.app.state.admission, service.store
    wait, began = wait and "respond-async" not in prefer, time.monotonic()
    with admission.waiting() if wait else contextlib.nullcontext():
        with admission.uploading(request.headers.get("content-length")):
            queued = await run_in_threadpool(store.count, cases, cases.c.due > 0)
            if queued >= service.options.max_queue:
                raise overloaded(f"{queued} uploads are queued")
            case = await run_in_threadpool(
                _accept, service, await read_form(request), caller, idempotency_key
            )
        service.crew.wake()
        if wait:
            case = await _finished(service, case)
            request.app.state.metrics.waited.observe(time.monotonic() - began)
    location = {"Location": f"/v1/assessments/{case.token}"}
    return as_json(schemas.answer_of(case, lang), 200 if case.result else 202, location)


@router.get(
    "/v1/assessments/{id}",
    openapi_extra=described("assess", {200: schemas.Answer, 202: schemas.Summary}),
)
def get_an_assessment(
    token: Token,
    service: ThisService,
    caller: Annotated[Caller, needing("assess")],
    lang: Lang = "en",
) -> Response:
    """Gives 202 while it is queued. Once a reviewer has decided, `review` has the verdict. A key
    reads only what it submitted, unless it also has the scope `read_any`."""
    case = find(service.store, cases.c.token == token)
    if not case or not (case.row.caller == caller.actor or "read_any" in caller.scopes):
        raise HTTPException(404, "there is no such assessment among those that this key may read")
    if not case.result:
        return as_json(schemas.summary_of(case), 202, {"Retry-After": "1"})
    service.store.record(caller.actor, "read", token)
    return as_json(schemas.answer_of(case, lang))


@router.get("/v1/assessments", openapi_extra=described("read", {200: schemas.Listing}))
def list_assessments(
    service: ThisService,
    _: Annotated[Caller, needing("read")],
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    after: Annotated[
        str, Query(pattern="^[0-9]{0,9}$", description="The last page's `next`.")
    ] = "",
    merchant: Annotated[str, Query(max_length=200)] = "",
    decision: Literal[Decision, ""] = "",
    review: Literal["pending", "decided", ""] = "",
) -> Response:
    """The newest first."""
    c, store = cases.c, service.store
    wanted = {
        c.decision: decision,
        c.review: review,
        c.merchant: merchant and store.keys.merchant_hash(merchant),
    }
    query = cases.select().where(*(column == value for column, value in wanted.items() if value))
    query = query.where(c.id < int(after)) if after else query
    rows = store.rows(query.order_by(c.id.desc()).limit(limit + 1))
    items = [schemas.summary_of(StoredCase(store, row)) for row in rows[:limit]]
    return as_json(schemas.Listing(items, str(rows[-2].id) if len(rows) > limit else None))


@router.delete("/v1/assessments/{id}", openapi_extra=described("erase", {200: schemas.Erased}))
def erase_an_assessment(
    token: Token, service: ThisService, caller: Annotated[Caller, needing("erase")]
) -> Response:
    """Removes its files, result, verdict and index entries."""
    if not erasure.erase_case(service.store, token, caller.actor):
        raise HTTPException(404, "there is no such assessment")
    return as_json(schemas.Erased(1))


@router.post(
    "/v1/erasures", openapi_extra=described("erase", {200: schemas.Erased}, schemas.Erasure)
)
async def erase_a_merchant(
    request: Request, service: ThisService, caller: Annotated[Caller, needing("erase")]
) -> Response:
    """Removes every assessment that was submitted under this merchant."""
    try:
        merchant = msgspec.json.decode(await request.body(), type=schemas.Erasure).merchant
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(422, f"the body is not valid: {error}") from None
    count = await run_in_threadpool(erasure.erase_merchant, service.store, merchant, caller.actor)
    return as_json(schemas.Erased(count))


@router.get("/metrics", openapi_extra=described("metrics", {200: str}))
def metrics(request: Request, _: Annotated[Caller, needing("metrics")]) -> Response:
    """For Prometheus."""
    return Response(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )


@router.get("/healthz", openapi_extra=described(None, {200: dict[str, str]}))
async def health() -> Response:
    """The process is up."""
    return as_json({"status": "ok"})


@router.get("/readyz", openapi_extra=described(None, {200: dict[str, str]}))
async def readiness(service: ThisService) -> Response:
    """The database answers, the keys fit it, and the disk has space. Otherwise it gives 503."""
    await service.readiness.check()
    return as_json({"status": "ready"})


def _accept(service: Service, form: FormData, caller: Caller, idempotency: str) -> StoredCase:
    uploads = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
    if not uploads or len(uploads) < len(form.getlist("files")):
        raise HTTPException(422, "send each document as a file part called `files`")
    if unknown := form.keys() - UPLOAD_FORM["properties"].keys():
        raise HTTPException(422, f"there is no field called {min(unknown)!r:.60}")
    try:
        day = text(form, "submitted_at")
        as_of = datetime.datetime.fromisoformat(day).date() if day else datetime.date.today()
    except ValueError:
        raise HTTPException(422, "submitted_at must be an ISO date, such as 2025-06-01") from None
    contents = [each.file.read() for each in uploads]
    request = records.Request(
        [
            records.File((each.filename or "")[:255] or f"file-{number}", content_key(data))
            for number, (each, data) in enumerate(zip(uploads, contents, strict=True), 1)
        ],
        as_of,
        text(form, "submission"),
        text(form, "merchant"),
        Declared(*(text(form, f"declared_{each}") for each in ("name", "code", "person"))),
    )
    try:
        return accept(service.store, request, contents, caller.actor, idempotency)
    except KeyReused as error:
        raise HTTPException(409, str(error)) from None
    finally:
        for each in uploads:
            each.file.close()


async def _finished(service: Service, case: StoredCase) -> StoredCase:
    deadline = time.monotonic() + _WAIT_SECONDS
    with service.watching(case.token) as done:
        while not case.result and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):  # Another process may be the one to finish it.
                await asyncio.wait_for(done.wait(), 0.5)
            done.clear()
            if not (found := await run_in_threadpool(find, service.store, cases.c.id == case.id)):
                raise HTTPException(410, "it was erased before it could be assessed")
            case = found
    return case
