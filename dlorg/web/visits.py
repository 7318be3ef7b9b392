"""Who is asking. A route names the least role that it needs, and gets that person's `Access`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from dlorg.lake.access import Access
from dlorg.lake.view import View
from dlorg.records.people import Role
from dlorg.web.site import Site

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


def _at_least(role: Role, *, anonymous: bool = False) -> Callable[..., Visit]:
    def admit(request: Request, bearer: Bearer) -> Visit:
        site: Site = request.app.state.site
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
