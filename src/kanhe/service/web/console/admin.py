"""The admin's pages: models, the export of verdicts, erasure and the audit trail."""

from collections.abc import Callable

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from kanhe._base.errors import KanheError
from kanhe.model.base import is_base
from kanhe.service import model_registry
from kanhe.service.review import export
from kanhe.service.storage import erasure
from kanhe.service.storage.queries import audit_trail, listing
from kanhe.service.web.console.pages import Admin, Form, go, page
from kanhe.service.web.console.reviewing import Cursor
from kanhe.service.web.forms import text
from kanhe.service.web.middleware import ThisService

router = APIRouter(prefix="/console")
_TRAIL_PAGE = 100


@router.get("/models")
def models_page(request: Request, service: ThisService, _: Admin) -> Response:
    store = service.store
    selection = model_registry.selection(store)
    models = {each: model_registry.load(store, each) for each in (selection.live, selection.shadow)}
    return page(
        request,
        "models.html",
        selection=selection,
        models=models,
        is_base=is_base,
        comparison=model_registry.compare(store, selection.shadow) if selection.shadow else None,
        labels=listing.count_labelled(store),
    )


@router.post("/models/shadow")
def shadow(service: ThisService, user: Admin, form: Form) -> Response:
    data = upload.file.read() if isinstance(upload := form.get("model"), UploadFile) else None
    return _changed(lambda: model_registry.shadow(service.store, data, user.name))


@router.post("/models/promote")
def promote(service: ThisService, user: Admin, _: Form) -> Response:
    return _changed(lambda: model_registry.promote(service.store, user.name))


@router.post("/models/rollback")
def roll_back(service: ThisService, user: Admin, _: Form) -> Response:
    return _changed(lambda: model_registry.roll_back(service.store, user.name))


@router.post("/export")
def export_verdicts(service: ThisService, user: Admin, _: Form) -> Response:
    name = {"Content-Disposition": 'attachment; filename="kanhe-verdicts.zip"'}
    parts = export.export_as_zip(service.store, user.name)
    return StreamingResponse(parts, headers=name, media_type="application/zip")


@router.get("/trail")
def trail_page(request: Request, service: ThisService, _: Admin, after: Cursor = 0) -> Response:
    rows = audit_trail.page(service.store, after, _TRAIL_PAGE)
    return page(request, "trail.html", entries=rows, more=len(rows) == _TRAIL_PAGE)


@router.post("/erase")
def erase(service: ThisService, user: Admin, form: Form) -> Response:
    if not erasure.erase_merchant(service.store, text(form, "merchant") or "", user.name):
        raise HTTPException(404, "no_such_merchant")
    return go("/console/trail")


def _changed(change: Callable[[], None]) -> Response:
    try:
        change()
    except KanheError as error:
        raise HTTPException(422, str(error)) from None
    return go("/console/models")
