"""Who is asking. A route names the least role that it needs, and gets the lake as that person may see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from dlorg.errors import NotFoundError
from dlorg.lake.curator import Curator
from dlorg.lake.view import View
from dlorg.records.datasets import Dataset
from dlorg.records.people import Role, User
from dlorg.store.audit import log
from dlorg.web.site import GUEST, Site

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Visit:
    request: Request
    site: Site
    user: User
    view: View

    @property
    def is_guest(self) -> bool:
        return self.user is GUEST

    @property
    def edit(self) -> Curator:
        return Curator(self.view, self.user, self.view.loaded, self.view.curation)

    def path(self, dataset_id: str) -> str:
        if path := self.view.paths.get(dataset_id):
            return path
        if path := self.view.known_path(dataset_id):
            raise HTTPException(410, f"{path} was removed from the lake; its notes are kept in case it comes back")
        raise NotFoundError("there is no such dataset, or it is restricted to a team that you are not in")

    def dataset(self, dataset_id: str) -> Dataset:
        return self.view.table(self.path(dataset_id))

    def log(self, action: str, subject: str) -> None:
        log(self.site.workspace.registry, self.user.name, action, subject)


def _at_least(role: Role, *, guests: bool = False) -> Callable[..., Visit]:
    def admit(request: Request, bearer: Bearer) -> Visit:
        site: Site = request.app.state.site
        secret = bearer.credentials if bearer else request.cookies.get(site.cookie)
        user = site.accounts.holder(secret) if secret else None
        if not user and guests and site.settings.guests and not bearer:
            user = GUEST
        if not user:
            raise HTTPException(401, "log in, or send a valid API token", {"WWW-Authenticate": "Bearer"})
        if not user.may(role):
            raise HTTPException(403, f"this needs the {role} role; ask an administrator")
        request.state.visit = Visit(request, site, user, site.view(site.clearance(user)))
        return request.state.visit

    return admit


Viewer = Annotated[Visit, Depends(_at_least("viewer", guests=True))]
Member = Annotated[Visit, Depends(_at_least("viewer"))]
Editor = Annotated[Visit, Depends(_at_least("editor"))]
Administrator = Annotated[Visit, Depends(_at_least("administrator"))]
