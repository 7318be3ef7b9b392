"""Logins, tokens, users, restrictions and the audit log."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from dlorg.records.base import Record
from dlorg.records.people import Event, Hold, Name, Role, Token, User
from dlorg.web.entries import Link
from dlorg.web.visits import (
    Administrator,
    Member,
    Viewer,
    address_of,
    ask_again_next_time,
    set_cookie,
    site_of,
    start_session,
)

router = APIRouter(tags=["access"])

Secret = Annotated[str, Body(embed=True, max_length=1000)]
UserName = Annotated[Name, Body(embed=True)]
Teams = Annotated[tuple[Name, ...], Body()]
RowId = Annotated[int, Field(ge=0, lt=2**63)]


class Restriction(Record):
    path: str
    teams: list[str]
    empty_teams: list[str]  # those that nobody is in
    count: int  # datasets that it covers
    held: list[Hold]  # what it covers away from its own path, and why
    followed: list[Link]  # the datasets among those
    open_copies: list[Link]  # copies of its tables that no restriction covers


@router.post("/setup", status_code=204)
def set_up(request: Request, response: Response, token: Secret, name: UserName, password: Secret) -> None:
    """Create the first administrator, with the token that `dlorg serve` printed."""
    start_session(request, response, site_of(request).gateway.set_up(token, name, password, address_of(request)))


@router.post("/session", status_code=204)
def log_in(request: Request, response: Response, name: UserName, password: Secret) -> None:
    """Start a browser's session. Scripts use an API token instead."""
    start_session(request, response, site_of(request).gateway.log_in(name, password, address_of(request)))


@router.delete("/session", status_code=204)
def log_out(visit: Member, response: Response) -> None:
    visit.access.account.end_session(visit.request.cookies.get(visit.site.cookie, ""))
    set_cookie(visit.request, response, visit.site.cookie, "", 0)
    if visit.access.user.issuer:
        ask_again_next_time(visit.request, response)


@router.get("/me")
def me(visit: Viewer) -> User:
    return visit.access.user


@router.put("/me/password", status_code=204)
def change_password(visit: Member, response: Response, old: Secret, new: Secret) -> None:
    """This ends your other sessions and revokes your tokens."""
    secret = visit.site.gateway.change_password(visit.access.user.name, old, new, address_of(visit.request))
    start_session(visit.request, response, secret)


@router.get("/tokens")
def tokens(visit: Member) -> list[Token]:
    return visit.access.account.tokens()


@router.post("/tokens", status_code=201)
def create_token(visit: Member, label: Annotated[Name, Body(embed=True)]) -> dict[Literal["token"], str]:
    """It acts as you until it is revoked, and is shown only this once."""
    return {"token": visit.access.account.create_token(label)}


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(visit: Member, token_id: RowId) -> None:
    visit.access.account.revoke_token(token_id)


@router.get("/users")
def users(visit: Administrator) -> list[User]:
    return visit.access.administration.users()


@router.post("/users", status_code=204)
def add_user(
    visit: Administrator, name: UserName, password: Secret, role: Annotated[Role, Body()] = "viewer", teams: Teams = ()
) -> None:
    visit.access.administration.add_user(User(name=name, role=role, teams=teams), password)


@router.put("/users", status_code=204)
def change_user(
    visit: Administrator, name: UserName, role: Annotated[Role, Body()], teams: Teams, password: Secret = ""
) -> None:
    """A new password ends the user's sessions and revokes their tokens."""
    visit.access.administration.change_user(User(name=name, role=role, teams=teams), password)


@router.put("/users/disabled", status_code=204)
def disable_user(visit: Administrator, name: str) -> None:
    """Keep a user out, end their sessions and revoke their tokens."""
    visit.access.administration.set_disabled(name, True)


@router.delete("/users/disabled", status_code=204)
def enable_user(visit: Administrator, name: str) -> None:
    visit.access.administration.set_disabled(name, False)


@router.delete("/users", status_code=204)
def remove_user(visit: Administrator, name: str) -> None:
    visit.access.administration.remove_user(name)


@router.get("/restrictions")
def restrictions(visit: Administrator) -> list[Restriction]:
    def links(ids: list[str]) -> list[Link]:
        return [Link.to(visit.view.dataset(key)) for key in ids]

    return [
        Restriction(
            path=rule.path,
            teams=rule.teams,
            empty_teams=rule.empty_teams,
            count=rule.datasets,
            held=rule.held,
            followed=links([hold.dataset for hold in rule.held if hold.dataset]),
            open_copies=links(rule.open_copies),
        )
        for rule in visit.access.administration.restrictions()
    ]


@router.put("/restrictions", status_code=204, responses={200: {"description": "Done, with `remarks` to read"}})
def restrict(
    visit: Administrator,
    path: Annotated[str, Body(description="A folder, a file or a sheet")],
    teams: Teams = (),
    ahead: Annotated[bool, Body(description="Accept a path that holds no dataset yet")] = False,
) -> Response:
    """Show a path only to these teams and to administrators."""
    remarks = visit.access.edit.restrict(path, teams, ahead=ahead)
    return JSONResponse({"remarks": remarks}) if remarks else Response(status_code=204)


@router.delete("/restrictions", status_code=204)
def lift(visit: Administrator, path: str) -> None:
    visit.access.edit.lift(path)


@router.post("/datasets/{dataset_id}/release", status_code=204)
def release(visit: Administrator, dataset_id: str) -> None:
    """Free one held dataset, with the rows that it has now."""
    visit.access.edit.release(visit.view.path_of(dataset_id))


@router.post("/restrictions/release", status_code=204)
def release_path(visit: Administrator, path: str) -> None:
    """Do the same by path, or stop holding the files that arrive in a restricted folder that was renamed."""
    visit.access.edit.release(path)


@router.get("/audit")
def audit(
    visit: Administrator, limit: Annotated[int, Query(ge=1, le=1000)] = 100, before: RowId | None = None
) -> list[Event]:
    """Newest first."""
    return visit.access.administration.audit_log(limit, before)
