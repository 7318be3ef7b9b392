"""Assemble the application."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware

from dlorg.errors import DlorgError, ForbiddenError, NotFoundError, RemovedError, ThrottledError
from dlorg.lake.throttle import WINDOW_S
from dlorg.settings.mistakes import explain
from dlorg.web import mcp, pages, sign_on, status_pages
from dlorg.web.api import access, collections, curate, find, quality, use
from dlorg.web.api import status as status_api
from dlorg.web.guards import BrowserGuard, UnderBasePath
from dlorg.web.rendering import own_path, render
from dlorg.web.site import Site

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
MAX_BODY_BYTES = 1_000_000
STATUSES = {RemovedError: 410, NotFoundError: 404, ForbiddenError: 403, ThrottledError: 429}


def create_app(site: Site) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with site.working():
            yield

    app = FastAPI(
        title="dlorg",
        version=version("dlorg"),
        description="Create a token on your account page, and send it as `Authorization: Bearer TOKEN`.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # its page loads scripts from the internet; ours is in `pages`
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.site = site
    app.include_router(pages.router)
    app.include_router(status_pages.router)
    app.include_router(sign_on.router)
    app.include_router(mcp.router)
    for part in (find, collections, use, quality, status_api, curate, access):
        app.include_router(part.router, prefix="/api")
    app.include_router(curate.upload_router, prefix="/api", max_body_size=site.settings.max_upload_mb * 1_000_000)
    app.include_router(quality.suite_router, prefix="/api", max_body_size=quality.MAX_SUITE_BYTES)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(packages=[("dlorg.web", "static")]))
    for kind in (HTTPException, RequestValidationError, DlorgError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(BrowserGuard)
    app.add_middleware(UnderBasePath)
    # A page on another site could otherwise point its own host name at this machine.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, site.settings.host, *site.settings.names])
    return app


def _explain(request: Request, error: Exception) -> Response:
    """One line, as JSON for the API and as a page for people."""
    headers: Mapping[str, str] | None = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(f"{_field(found['loc'])}: {explain(found)}" for found in error.errors())
    else:
        status, message = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400), str(error)
        headers = {"Retry-After": str(WINDOW_S)} if status == 429 else None
    if own_path(request).startswith(("/api/", "/static/", "/mcp")):
        return JSONResponse({"detail": message}, status, headers)
    if status == 401:
        here = own_path(request) + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"{request.scope['root_path']}/login?{urlencode({'next': here})}", 303)
    return render(request, "problem.html", status, status=status, message=message)


def _field(location: tuple[str | int, ...]) -> str:
    return ".".join(map(str, location[1:] or location))
