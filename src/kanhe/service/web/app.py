"""The web application."""

import importlib.metadata

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from kanhe.service.lifecycle import Service
from kanhe.service.web.api import blocks, routes
from kanhe.service.web.backpressure import Backpressure
from kanhe.service.web.console import admin, login, reviewing
from kanhe.service.web.console.pages import page
from kanhe.service.web.metrics import Metrics
from kanhe.service.web.middleware import RequestMiddleware
from kanhe.service.web.problems import problem

API = (routes.router, blocks.router)
CONSOLE = (login.router, reviewing.router, admin.router)


def create_app(service: Service) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Kanhe",
        version=importlib.metadata.version("kanhe"),
        docs_url=None,
        redoc_url=None,
        lifespan=service.running,
        redirect_slashes=False,
    )
    app.state.service, app.state.metrics = service, Metrics(service.store)
    app.state.backpressure = Backpressure(service.cores, service.options.max_body)
    for router in API:
        app.include_router(router)
    for router in CONSOLE:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("kanhe.service.web.console", "static")]))
    app.add_middleware(RequestMiddleware, service=service, metrics=app.state.metrics)

    @app.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        return page(request, "docs.html", api=app.openapi())

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if request.url.path.startswith("/console"):
            return page(request, "error.html", error.status_code, error=error)
        return problem(error.status_code, error.detail, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        causes = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        return await refused(request, HTTPException(422, "; ".join(causes)))

    return app
