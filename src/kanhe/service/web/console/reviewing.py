"""The reviewer's pages: the queue, a case, and the dashboard."""

import re
from typing import Annotated, Literal, get_args
from urllib.parse import urlencode

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response

from kanhe._base.errors import KanheError
from kanhe.documents.kinds import OTHER, kind_names
from kanhe.service import model_registry
from kanhe.service.auth.accounts import User
from kanhe.service.lifecycle import Service
from kanhe.service.review import previews
from kanhe.service.review.dashboard import AGES, figures
from kanhe.service.storage.cases import StoredCase, with_token
from kanhe.service.storage.queries import audit_trail, review_queue
from kanhe.service.storage.queries.review_queue import Filter
from kanhe.service.storage.records import Reason, Verdict
from kanhe.service.web.console.case_view import CaseView
from kanhe.service.web.console.pages import Form, Reviewer, go, language_of, page
from kanhe.service.web.forms import text
from kanhe.service.web.middleware import ThisService

router = APIRouter(prefix="/console")
_Word = Annotated[str, Query(pattern="^[A-Za-z0-9_.-]{0,80}$")]
_PICTURE_ENDING = re.compile(r"\.(jpe?g|png|webp|gif|tiff?|bmp|hei[cf]|pdf|ofd)\Z")
Cursor = Annotated[int, Query(ge=0, lt=2**31)]


async def _filter(
    state: Literal["pending", "decided", "all"] = "pending",
    kind: _Word = "",
    finding: _Word = "",
    decision: _Word = "",
    merchant: Annotated[str, Query(max_length=200)] = "",
) -> Filter:
    return Filter(state, kind, finding, decision, merchant)


def _case(
    service: ThisService, token: Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
) -> StoredCase:
    if not (case := with_token(service.store, token)) or case.row.due is not None:
        raise HTTPException(404, "no_such_case")
    if not case.readable:
        raise HTTPException(410, "cannot_be_opened")
    return case


Wanted = Annotated[Filter, Depends(_filter)]
ThisCase = Annotated[StoredCase, Depends(_case)]


@router.get("")
def queue(request: Request, service: ThisService, wanted: Wanted, after: Cursor = 0) -> Response:
    store = service.store
    return page(
        request,
        "queue.html",
        cases=(found := review_queue.page(store, wanted, after)),
        more=len(found) == review_queue.PAGE,
        waiting=review_queue.waiting(store),
        wanted=wanted,
        query=_query(wanted),
        kinds=[*kind_names(), OTHER],
        held=review_queue.is_held,
    )


@router.post("/next")
def next_case(
    service: ThisService, user: Reviewer, wanted: Wanted, _: Form, skip: Cursor = 0
) -> Response:
    return _redirect_to_next(service, wanted, user, skip)


@router.get("/cases/{token}")
def case_page(
    request: Request, service: ThisService, user: Reviewer, case: ThisCase, wanted: Wanted
) -> Response:
    return _case_page(request, service, user, case, wanted, revealed=False)


@router.post("/cases/{token}/reveal")
def reveal(
    request: Request, service: ThisService, user: Reviewer, _: Form, case: ThisCase, wanted: Wanted
) -> Response:
    return _case_page(request, service, user, case, wanted, revealed=True)


@router.get("/cases/{token}/pictures/{number}")
def picture(
    service: ThisService,
    user: Reviewer,
    case: ThisCase,
    number: Annotated[int, Path(ge=0)],
    proof: str = "",
) -> Response:
    """ID numbers are painted over, unless `proof` shows that this session has revealed them."""
    assert case.result
    if number >= len(places := case.result.places):
        raise HTTPException(404, "no_such_case")
    place = places[number]
    same_page = [each for each in places if (each.file, each.page) == (place.file, place.page)]
    secret = [(each.turns, box) for each in same_page for box in each.hidden]
    hidden = [] if proof == _proof(service, user, case) else secret
    preview = previews.PreviewRequest(case.file(place.file), place.page, place.turns, hidden)
    service.store.record(user.name, "saw a picture", case.token, str(number))
    return _preview(service, preview)


@router.get("/cases/{token}/files/{number}")
def unread_file(
    service: ThisService,
    user: Reviewer,
    case: ThisCase,
    number: Annotated[int, Path(ge=0)],
    proof: str = "",
    original: bool = False,
) -> Response:
    """A file in which nothing was read: its first page, or the `original`. No ID number in it can
    be painted over, so `proof` must show that this session has revealed them."""
    unread = dict(CaseView(case, "en", revealed=False).unread)
    if number not in unread or proof != _proof(service, user, case):
        raise HTTPException(404, "no_such_case")
    data = case.file(number)
    service.store.record(user.name, "opened a file", case.token, str(number))
    if not original:
        return _preview(service, previews.PreviewRequest(data, 1, 0, []))
    # The merchant chose the name, and must not get a reviewer to run a program.
    ending = _PICTURE_ENDING.search(unread[number].name.lower())
    name = f"{case.token}-{number}{ending[0] if ending else '.bin'}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, headers=headers, media_type="application/octet-stream")


@router.post("/cases/{token}/verdict")
def decide(
    service: ThisService, user: Reviewer, form: Form, case: ThisCase, wanted: Wanted
) -> Response:
    forged = form.get("outcome") == "forged"
    given = {
        "outcome": form.get("outcome"),
        "reasons": form.getlist("reason") if form.get("outcome") != "genuine" else [],
        "forged_files": form.getlist("file") if forged else [],
        "note": text(form, "note", 2000) or "",
    }
    try:
        verdict = msgspec.convert(given, Verdict, strict=False)
    except msgspec.ValidationError as error:
        raise HTTPException(422, str(error)) from None
    if forged and not verdict.reasons:
        raise HTTPException(422, "reason_needed")
    if not review_queue.decide(
        service.store, case, verdict, user.name, notify=bool(service.options.webhook)
    ):
        raise HTTPException(409, "taken")
    return _redirect_to_next(service, wanted, user, 0)


@router.post("/cases/{token}/reopen")
def reopen(service: ThisService, user: Reviewer, _: Form, case: ThisCase) -> Response:
    if not review_queue.reopen(service.store, case, user.name, admin=user.role == "admin"):
        raise HTTPException(403, "not_your_verdict")
    return go(f"/console/cases/{case.token}")


@router.get("/dashboard")
def dashboard(request: Request, service: ThisService) -> Response:
    live = model_registry.selection(service.store).live
    found = figures(service.store, model_registry.digest_of(live))
    return page(request, "dashboard.html", figures=found, ages=list(AGES))


def _case_page(
    request: Request,
    service: Service,
    user: User,
    case: StoredCase,
    wanted: Filter,
    *,
    revealed: bool,
) -> Response:
    store = service.store
    mine = review_queue.take(store, case.id, user.name)
    case = _case(service, case.token)
    store.record(user.name, "revealed ID numbers" if revealed else "saw", case.token)
    return page(
        request,
        "case.html",
        case=case,
        view=CaseView(case, language_of(request), revealed),
        mine=mine,
        proof=_proof(service, user, case) if revealed else "",
        linked=review_queue.linked(store, case),
        history=audit_trail.of_case(store, case.token),
        reasons=get_args(Reason),
        query=_query(wanted),
    )


def _preview(service: Service, preview: previews.PreviewRequest) -> Response:
    try:
        jpeg = service.previews.submit(msgspec.msgpack.encode(preview)).result()
    except KanheError as error:
        raise HTTPException(422, str(error)) from None
    return Response(jpeg, media_type="image/jpeg")


def _redirect_to_next(service: Service, wanted: Filter, user: User, skip: int) -> Response:
    store = service.store
    while token := review_queue.take_next(store, wanted, user.name, skip):
        if not (case := with_token(store, token)) or case.readable:
            break
        skip = case.id  # Nobody can decide it, so it would stay first for ever.
    return go(f"/console{f'/cases/{token}' if token else ''}?{_query(wanted)}".removesuffix("?"))


def _proof(service: Service, user: User, case: StoredCase) -> str:
    return service.store.keys.hash("reveal", f"{user.csrf}/{case.token}").hex()


def _query(wanted: Filter) -> str:
    return urlencode(msgspec.to_builtins(wanted))
