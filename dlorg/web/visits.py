"""Who is asking. A route names the least role that it needs, and gets that person's `Access`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from dlorg.lake.access import Access
from dlorg.lake.view import View
from dlorg.records.people import Role
from dlorg.web.site import Site

YEAR_S = 365 * 24 * 3600

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Offset = Annotated[int, Query(ge=0, le=10**12)]


@dataclass(frozen=True)
class Visit:
    request: Request
    site: Site
    access: Access

    @property
    def view(self) -> View:
        return self.access.view


def site_of(request: Request) -> Site:
    return request.app.state.site


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def set_cookie(request: Request, response: Response, name: str, value: str, length_s: int, path: str = "") -> None:
    """Set a cookie that scripts cannot read, for a path within the site. A length of 0 deletes it."""
    path = site_of(request).settings.base_path + path or "/"
    response.set_cookie(name, value, length_s, path=path, httponly=True, secure=request.url.scheme == "https")


def start_session(request: Request, response: Response, secret: str) -> None:
    site = site_of(request)
    set_cookie(request, response, site.cookie, secret, round(site.settings.session_hours * 3600))


def ask_again_next_time(request: Request, response: Response) -> None:
    """Have the provider ask who is there at this browser's next login, although its own session is still open."""
    set_cookie(request, response, site_of(request).logged_out_cookie, "1", YEAR_S)


def _at_least(role: Role, *, anonymous: bool = False) -> Callable[..., Visit]:
    def admit(request: Request, bearer: Bearer) -> Visit:
        site = site_of(request)
        secret = bearer.credentials if bearer else request.cookies.get(site.cookie)
        access = site.gateway.admit(secret) if secret else None
        if not access and anonymous and not bearer:
            access = site.gateway.admit_anonymous()
        if not access:
            raise HTTPException(401, "log in, or send a valid API token", {"WWW-Authenticate": "Bearer"})
        request.state.visit = Visit(request, site, access)
        access.require(role)  # before the request's body is judged
        return request.state.visit

    return admit


Viewer = Annotated[Visit, Depends(_at_least("viewer", anonymous=True))]
Member = Annotated[Visit, Depends(_at_least("viewer"))]
Editor = Annotated[Visit, Depends(_at_least("editor"))]
Administrator = Annotated[Visit, Depends(_at_least("administrator"))]
