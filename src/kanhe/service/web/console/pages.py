"""What the console's pages share: the templates, the language, the user and the CSRF check."""

import datetime
import hmac
import time
from typing import Annotated

import jinja2
from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from kanhe.assessment.redaction import masked
from kanhe.assessment.rules import RULES
from kanhe.documents.findings import Language
from kanhe.service.auth.accounts import User
from kanhe.service.web.console.words import Words
from kanhe.service.web.forms import read_form, text

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("kanhe.service.web.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "masked": masked,
    "moment": lambda at: datetime.datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M"),
    "percent": lambda share: (
        "–" if share is None else f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
    ),
}


def language_of(request: Request) -> Language:
    wishes = (request.query_params.get("lang"), request.cookies.get("lang"))
    wish = next(filter(None, wishes), request.headers.get("accept-language", ""))
    return "zh" if wish.lower().startswith("zh") else "en"


def page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    words = Words(language := language_of(request))

    def age(since: float) -> str:
        seconds = time.time() - since
        unit, size = next(
            each
            for each in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 0))
            if seconds >= each[1] or not each[1]
        )
        return words(unit, int(max(0, seconds) // max(1, size)))

    shared = {"t": words, "age": age, "language": language, "rules": RULES, "request": request}
    user = getattr(request.state, "user", None)
    response = HTMLResponse(
        _TEMPLATES.get_template(template).render(shared | values, user=user), status
    )
    if "lang" in request.query_params:
        response.set_cookie("lang", language, max_age=365 * 86400, samesite="strict", httponly=True)
    return response


def go(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


async def checked_form(request: Request, expected: str | None) -> FormData:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise HTTPException(403, "stale_form")
    form = await read_form(request)
    if not (
        expected and hmac.compare_digest((text(form, "csrf") or "").encode(), expected.encode())
    ):
        raise HTTPException(403, "stale_form")
    return form


async def _user(request: Request) -> User:
    user: User = request.state.user
    return user


async def _admin(request: Request) -> User:
    if (user := await _user(request)).role != "admin":
        raise HTTPException(403, "admins_only")
    return user


async def _form(request: Request) -> FormData:
    return await checked_form(request, (await _user(request)).csrf)


Reviewer = Annotated[User, Depends(_user)]
Admin = Annotated[User, Depends(_admin)]
Form = Annotated[FormData, Depends(_form)]
"""Every route that changes something takes this, which checks the CSRF token."""
