"""The pages that lead into the catalog: logging in by password or through a provider, and the first set-up."""

import base64
import json
import logging
import re
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from dlorg.errors import ForbiddenError, ProviderError
from dlorg.records.people import Attempt
from dlorg.web.rendering import render
from dlorg.web.visits import address_of, ask_again_next_time, set_cookie, site_of, start_session

logger = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

CALLBACK = "/login/callback"
ATTEMPT_S = 15 * 60  # the time that somebody has for the provider's pages
MAX_TARGET_CHARS = 1500  # it travels in a cookie, and proxies allow about 4 KB of headers

Target = Annotated[str, Query(alias="next")]


@router.get("/login")
def login(request: Request, target: Target = "/") -> HTMLResponse:
    return _login_page(request, target)


@router.get("/setup")
def setup(request: Request, token: str = "") -> Response:
    if site_of(request).gateway.has_administrator():
        return RedirectResponse(f"{request.scope['root_path']}/", 303)
    return render(request, "setup.html", token=token, sign_on=site_of(request).settings.sign_on)


@router.get("/login/start")
def leave_for_provider(request: Request, target: Target = "/") -> Response:
    site = site_of(request)
    try:
        ask_again = site.logged_out_cookie in request.cookies
        page, attempt = site.gateway.begin_sign_on(_callback(request), ask_again=ask_again)
    except ProviderError as error:
        return _failed(request, target, error)
    response = RedirectResponse(page, 303)
    kept = json.dumps([attempt.nonce, attempt.code_verifier, target if len(target) <= MAX_TARGET_CHARS else "/"])
    # Each attempt has a cookie of its own, so that logins in several tabs do not spoil each other.
    value = base64.urlsafe_b64encode(kept.encode()).decode()
    set_cookie(request, response, f"{site.cookie}_{attempt.state}", value, ATTEMPT_S, CALLBACK)
    return response


@router.get(CALLBACK)
def return_from_provider(
    request: Request, state: str = "", code: str = "", error: str = "", error_description: str = ""
) -> Response:
    site = site_of(request)
    cookie = f"{site.cookie}_{state}"
    try:
        # Only the browser that began this login has the cookie that is named after its state.
        if not re.fullmatch(r"[A-Za-z0-9]{20,}", state):
            raise KeyError(state)
        nonce, code_verifier, target = map(str, json.loads(base64.urlsafe_b64decode(request.cookies[cookie])))
    except (KeyError, TypeError, ValueError):
        return _login_page(request, "/", "this login took too long, or began in another browser; start again", 400)
    response: Response = RedirectResponse(request.scope["root_path"] + within_site(target), 303)
    try:
        if error or not code:
            reason = ": ".join(filter(None, (error or "no code", error_description)))[:300]
            raise ForbiddenError(f"the sign-on provider did not log you in ({reason})")
        attempt = Attempt(state, nonce, code_verifier)
        start_session(request, response, site.gateway.sign_on(_callback(request), code, attempt, address_of(request)))
        set_cookie(request, response, site.logged_out_cookie, "", 0)
    except (ForbiddenError, ProviderError) as problem:
        response = _failed(request, target, problem)
    set_cookie(request, response, cookie, "", 0, CALLBACK)
    return response


def within_site(target: str) -> str:
    """Return the address to go on to after a login, or the home page in place of one that leads elsewhere.

    Browsers read `//` and `/\\` as another host, and `..` leaves the base path for whatever else the host serves.
    """
    steps = re.split(r"[/\\]", unquote(re.split(r"[?#]", target)[0]))
    return target if re.fullmatch(r"/(?![/\\])[!-~]*", target) and not {".", ".."} & set(steps) else "/"


def _callback(request: Request) -> str:
    return f"{request.url.scheme}://{request.url.netloc}{request.scope['root_path']}{CALLBACK}"


def _failed(request: Request, target: str, error: Exception) -> HTMLResponse:
    if isinstance(error, ProviderError):
        logger.warning("Single sign-on failed: %s", error)
        return _login_page(request, target, str(error), 502)
    response = _login_page(request, target, str(error), 403)
    ask_again_next_time(request, response)  # or the provider would go on naming the account that was refused
    return response


def _login_page(request: Request, target: str, problem: str = "", status: int = 200) -> HTMLResponse:
    site = site_of(request)
    values = {"target": within_site(target), "problem": problem, "sign_on": site.settings.sign_on}
    return render(request, "login.html", status, is_new=not site.gateway.has_administrator(), **values)
