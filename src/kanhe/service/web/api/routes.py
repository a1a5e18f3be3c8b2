"""The API for a platform's back end."""

import asyncio
import contextlib
import datetime
import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import FormData, UploadFile

from kanhe._base.languages import LANGUAGE_TAG, language_named
from kanhe.assessment.result import Decision
from kanhe.documents.submission import Declared
from kanhe.features.pipeline.cache import content_key
from kanhe.service.auth.api_keys import Caller
from kanhe.service.lifecycle import Service
from kanhe.service.storage import erasure, records
from kanhe.service.storage.cases import KeyReused, StoredCase, accept, with_id, with_token
from kanhe.service.storage.queries import listing, work_queue
from kanhe.service.web.api import schemas
from kanhe.service.web.forms import read_form, read_json, text
from kanhe.service.web.middleware import ThisService, needing
from kanhe.service.web.problems import ERRORS, as_json, overloaded

router = APIRouter(responses=ERRORS)
Token = Annotated[str, Path(alias="id", pattern="^[0-9a-f]{32}$")]
Lang = Annotated[
    str,
    Query(
        pattern=LANGUAGE_TAG, description="The messages' language: en, zh, or a form like zh-CN."
    ),
]
_WAIT_SECONDS = 60
_QUEUED: dict[int | str, dict[str, Any]] = {202: {"model": schemas.Summary}}


@router.post(
    "/v1/assessments",
    response_model=schemas.Answer,
    responses=_QUEUED,
    openapi_extra=schemas.body_of("multipart/form-data", schemas.UPLOAD_FORM),
)
async def assess_a_submission(
    request: Request,
    response: Response,
    service: ThisService,
    caller: Annotated[Caller, needing("assess")],
    wait: Annotated[bool, Query(description="With false, answer 202 at once.")] = True,
    lang: Lang = "en",
    idempotency_key: Annotated[
        str, Header(max_length=255, description="A repeat with this key gives the first answer.")
    ] = "",
    prefer: Annotated[str, Header(description="`respond-async` is the same as wait=false.")] = "",
) -> schemas.Answer | Response:
    """Gives 200 with the assessment, or 202 if it takes over a minute or you do not wait. Either
    way the upload is on disk. Poll `Location`, or take the webhook."""
    backpressure, store = request.app.state.backpressure, service.store
    wait, began = wait and "respond-async" not in prefer, time.monotonic()
    with backpressure.waiting() if wait else contextlib.nullcontext():
        with backpressure.uploading(request.headers.get("content-length")):
            queued = await run_in_threadpool(work_queue.length, store)
            if queued >= service.options.max_queue:
                raise overloaded(f"{queued} uploads are queued")
            case = await run_in_threadpool(
                _accept, service, await read_form(request), caller, idempotency_key
            )
        service.queue_worker.wake()
        if wait:
            case = await _finished(service, case)
            request.app.state.metrics.waited.observe(time.monotonic() - began)
    location = {"Location": f"/v1/assessments/{case.token}"}
    if not case.result:
        return as_json(schemas.summary_of(case), 202, location)
    response.headers.update(location)
    return schemas.answer_of(case, language_named(lang))


@router.get("/v1/assessments/{id}", response_model=schemas.Answer, responses=_QUEUED)
def get_an_assessment(
    token: Token,
    service: ThisService,
    caller: Annotated[Caller, needing("assess")],
    lang: Lang = "en",
) -> schemas.Answer | Response:
    """Gives 202 while it is queued. Once a reviewer has decided, `review` has the verdict. A key
    reads only what it submitted, unless it also has the scope `read_any`."""
    case = with_token(service.store, token)
    if not case or not (case.row.caller == caller.actor or "read_any" in caller.scopes):
        raise HTTPException(404, "there is no such assessment among those that this key may read")
    if not case.result:
        return as_json(schemas.summary_of(case), 202, {"Retry-After": "1"})
    service.store.record(caller.actor, "read", token)
    return schemas.answer_of(case, language_named(lang))


@router.get("/v1/assessments")
def list_assessments(
    service: ThisService,
    _: Annotated[Caller, needing("read")],
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    after: schemas.After = "",
    merchant: Annotated[str, Query(max_length=200)] = "",
    decision: Literal[Decision, ""] = "",
    review: Literal["pending", "decided", ""] = "",
) -> schemas.Listing:
    """The newest first."""
    filters = {"merchant": merchant, "decision": decision, "review": review}
    found = listing.newest(
        service.store, limit + 1, before=int(after) if after else None, **filters
    )
    following = str(found[-2].id) if len(found) > limit else None
    return schemas.Listing([schemas.summary_of(case) for case in found[:limit]], following)


@router.delete("/v1/assessments/{id}")
def erase_an_assessment(
    token: Token, service: ThisService, caller: Annotated[Caller, needing("erase")]
) -> schemas.Erased:
    """Removes its files, result, verdict and index entries."""
    if not erasure.erase_case(service.store, token, caller.actor):
        raise HTTPException(404, "there is no such assessment")
    return schemas.Erased(1)


@router.post(
    "/v1/erasures",
    openapi_extra=schemas.body_of("application/json", schemas.Erasure.model_json_schema()),
)
async def erase_a_merchant(
    request: Request, service: ThisService, caller: Annotated[Caller, needing("erase")]
) -> schemas.Erased:
    """Removes every assessment that was submitted under this merchant."""
    merchant = (await read_json(request, schemas.Erasure)).merchant
    count = await run_in_threadpool(erasure.erase_merchant, service.store, merchant, caller.actor)
    return schemas.Erased(count)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request, _: Annotated[Caller, needing("metrics")]) -> Response:
    """For Prometheus."""
    return Response(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz")
async def readiness(service: ThisService) -> dict[str, str]:
    """The database answers, the keys fit it, and the disk has space. Otherwise it gives 503."""
    await service.readiness.check()
    return {"status": "ready"}


def _accept(service: Service, form: FormData, caller: Caller, idempotency: str) -> StoredCase:
    uploads = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
    if not uploads or len(uploads) < len(form.getlist("files")):
        raise HTTPException(422, "send each document as a file part called `files`")
    if unknown := form.keys() - schemas.UPLOAD_FORM["properties"].keys():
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
            if not (found := await run_in_threadpool(with_id, service.store, case.id)):
                raise HTTPException(410, "it was erased before it could be assessed")
            case = found
    return case
