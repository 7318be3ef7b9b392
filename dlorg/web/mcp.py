"""The MCP tools over HTTP, for whoever holds an API token."""

from fastapi import APIRouter, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dlorg.web.visits import Member

router = APIRouter(include_in_schema=False)


class Delegated(Response):
    """Leaves the request, whose body is still unread, to another application."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.post("/mcp")
def serve_tools(visit: Member) -> Response:
    """Answer with a server that is made for this request, and knows only this person's access."""
    from dlorg.mcp.server import answer_request, build_server

    access = visit.access.for_assistant(mask_personal=visit.site.settings.mask_personal_in_mcp)
    server = build_server(access.renewed, may_edit=access.user.may("editor"))
    return Delegated(lambda scope, receive, send: answer_request(server, scope, receive, send))
