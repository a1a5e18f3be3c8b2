"""Logging in and out."""

import secrets

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from kanhe.service.auth import accounts
from kanhe.service.lifecycle import Service
from kanhe.service.storage.queries.accounts import every as every_account
from kanhe.service.web.console.pages import Form, checked_form, go, page
from kanhe.service.web.middleware import LOGIN, SESSION_COOKIE, ThisService

router = APIRouter()
_FORM_COOKIE = "kanhe_login"


@router.get("/")
async def home() -> Response:
    return go("/console")


@router.get(LOGIN)
def login_page(request: Request, service: ThisService) -> Response:
    return _login_page(request, service, 200, None)


@router.post(LOGIN)
async def log_in(request: Request, service: ThisService) -> Response:
    form = await checked_form(request, request.cookies.get(_FORM_COOKIE))
    name, password = str(form.get("name", "")).strip(), str(form.get("password", ""))
    address = request.client.host if request.client else ""
    try:
        token = await run_in_threadpool(accounts.log_in, service.store, name, password, address)
    except accounts.Throttled:
        return await run_in_threadpool(_login_page, request, service, 429, "throttled")
    if not token:
        return await run_in_threadpool(_login_page, request, service, 401, "wrong_password")
    return _with_cookie(go("/console"), service, SESSION_COOKIE, token)


@router.post("/console/logout")
def log_out(request: Request, service: ThisService, _: Form) -> Response:
    accounts.log_out(service.store, request.cookies[SESSION_COOKIE])
    (response := go(LOGIN)).delete_cookie(SESSION_COOKIE)
    return response


def _login_page(request: Request, service: Service, status: int, error: str | None) -> Response:
    csrf = request.cookies.get(_FORM_COOKIE, "")
    csrf = csrf if csrf.isascii() and csrf.isalnum() else secrets.token_hex(16)
    nobody = not every_account(service.store)
    response = page(request, "login.html", status, csrf=csrf, error=error, nobody=nobody)
    return _with_cookie(response, service, _FORM_COOKIE, csrf)


def _with_cookie(response: Response, service: Service, name: str, value: str) -> Response:
    response.set_cookie(name, value, secure=service.options.https, httponly=True, samesite="strict")
    return response
