"""Middleware for every request: authentication, the limit on body size, and security headers."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kanhe.service.auth import accounts, api_keys
from kanhe.service.lifecycle import Service
from kanhe.service.queue.background import log_failure
from kanhe.service.storage.cases import UnreadableCase
from kanhe.service.storage.outages import outage_in
from kanhe.service.web.metrics import Metrics
from kanhe.service.web.problems import problem

SESSION_COOKIE, LOGIN = "kanhe_session", "/console/login"
OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json", LOGIN})
_UPLOADS, _SMALL_BODY = ("/v1/assessments", "/console/models/shadow"), 64 << 10
_KEY = HTTPBearer(
    scheme_name="key", auto_error=False
)  # For openapi.json; the middleware checks it.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def _this_service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ThisService = Annotated[Service, Depends(_this_service)]


def needing(scope: api_keys.Scope) -> Any:
    async def caller(
        request: Request, _: Annotated[object, Security(_KEY, scopes=[scope])]
    ) -> api_keys.Caller:
        found: api_keys.Caller = request.state.caller
        if scope not in found.scopes:
            raise HTTPException(403, f"this key lacks the scope '{scope}'")
        return found

    return Depends(caller)


class RequestMiddleware:
    """Requires a login or key for all but the open paths, so a new route is closed by default."""

    def __init__(self, app: ASGIApp, service: Service, metrics: Metrics) -> None:
        self._app, self._service, self._metrics = app, service, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, received = Request(scope), False, 0
        limit = self._service.options.max_body if scope["path"] in _UPLOADS else _SMALL_BODY
        too_large = f"the body is larger than the limit of {limit:,} bytes"

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)
            return message

        async def sending(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                self._metrics.answered(getattr(scope.get("route"), "path", ""), message["status"])
            await send(message)

        try:
            refusal = await self._refusal(request)
            if not refusal and int(request.headers.get("content-length", 0)) > limit:
                refusal = problem(413, too_large)
            await (refusal or self._app)(scope, counting, sending)
        except Exception as error:
            log_failure("a request", error)
            if scope["path"] != "/readyz":
                self._service.readiness.note(error)
            if not started:
                await _failure(error)(scope, counting, sending)

    async def _refusal(self, request: Request) -> Response | None:
        path, store = request.scope["path"], self._service.store
        if path in OPEN_PATHS or path.startswith("/static/"):
            return None
        if path.startswith("/console"):
            token = request.cookies.get(SESSION_COOKIE)
            request.state.user = token and await run_in_threadpool(accounts.user_of, store, token)
            if request.state.user:
                return None
            if "text/html" in request.headers.get("accept", ""):
                return RedirectResponse(LOGIN, 303)
            return problem(401, f"log in at {LOGIN}")
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        key = key.strip() if scheme.lower() == "bearer" else ""
        request.state.caller = key and await run_in_threadpool(api_keys.caller_of, store, key)
        if request.state.caller:
            return None
        detail = "the key is not valid" if key else "send a key: Authorization: Bearer KEY"
        return problem(401, detail, {"WWW-Authenticate": "Bearer"})


def _failure(error: Exception) -> Response:
    if cause := outage_in(error):
        return problem(503, cause, {"Retry-After": "5"})
    if isinstance(error, UnreadableCase):
        return problem(500, "this case is damaged, or its key is lost; it can still be erased")
    return problem(500, "the service failed; its log says where")
