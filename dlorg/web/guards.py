"""What every request passes, whoever is asking."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class BrowserGuard:
    """Refuses writes that another site's page started, and tells browsers to run nothing but our own scripts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_static = scope.get("path", "").startswith(f"{scope.get('root_path')}/static/")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        app = self._app
        if scope["type"] == "http" and scope["method"] not in ("GET", "HEAD") and _is_foreign(Headers(scope=scope)):
            app = JSONResponse({"detail": "the request did not come from this site; scripts use an API token"}, 403)
        await app(scope, receive, send_guarded)


class UnderBasePath:
    """Serves the site under the `base_path` setting, whether or not the proxy takes that off the paths it passes on."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            root, path = scope["app"].state.site.settings.base_path, scope["path"]
            inner = path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else path
            scope = {**scope, "root_path": root, "path": root + (inner or "/")}
        await self._app(scope, receive, send)


def _is_foreign(headers: Headers) -> bool:
    """Browsers set these headers, and pages cannot. A request that has neither may not ride on a cookie."""
    if site := headers.get("sec-fetch-site"):
        return site != "same-origin"
    if origin := headers.get("origin"):
        return urlsplit(origin).netloc != headers.get("host")
    return "cookie" in headers and "authorization" not in headers
