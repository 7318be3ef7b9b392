"""`dlorg users`, `dlorg backup` and `dlorg restore`."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, outside_sources, print_json
from dlorg.cli.terminal import print_table
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    from dlorg.records.people import User

commands = typer.Typer()
users = typer.Typer(no_args_is_help=True, help="Manage who may log in to the web catalog.\n\nExample: dlorg users list")
commands.add_typer(users, name="users")

RoleName = Literal["viewer", "editor", "administrator"]
NameArgument = Annotated[str, typer.Argument(metavar="NAME")]
TeamsOption = Annotated[str | None, typer.Option(metavar="A,B", help="Teams, separated by commas.")]


@users.command("list")
def list_users(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List the users.

    Example: dlorg users list
    """
    found = as_owner(workspace).administration.users()
    if as_json:
        print_json([user.model_dump() for user in found])
    else:
        rows = [(user.name, user.role, ", ".join(user.teams), _login(user)) for user in found]
        print_table(("Name", "Role", "Teams", "Login"), rows)


@users.command()
def add(
    name: NameArgument,
    role: RoleName = "viewer",
    teams: TeamsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add a user. The password is asked for, or read from standard input.

    Example: dlorg users add analyst --role editor --teams finance
    """
    as_owner(workspace).administration.add_user(_user(name=name, role=role, teams=_split(teams or "")), _password())


@users.command()
def change(
    name: NameArgument,
    role: RoleName | None = None,
    teams: TeamsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Give a user another role or other teams.

    Example: dlorg users change analyst --teams finance,health
    """
    administration = as_owner(workspace).administration
    old = administration.user(name)
    new = _user(name=old.name, role=role or old.role, teams=old.teams if teams is None else _split(teams))
    administration.change_user(new)


@users.command()
def password(name: NameArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Set a user's password, end their sessions and revoke their tokens.

    Example: dlorg users password analyst
    """
    administration = as_owner(workspace).administration
    administration.set_password(administration.user(name).name, _password())


@users.command()
def disable(name: NameArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Keep a user out, also from single sign-on. Their sessions end and their tokens are revoked.

    Example: dlorg users disable analyst
    """
    as_owner(workspace).administration.set_disabled(name, True)


@users.command()
def enable(name: NameArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Let a disabled user log in again.

    Example: dlorg users enable analyst
    """
    as_owner(workspace).administration.set_disabled(name, False)


@users.command()
def remove(name: NameArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Remove a user. Their edits stay.

    Example: dlorg users remove analyst
    """
    as_owner(workspace).administration.remove_user(name)


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The ZIP file to create.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Save what a run cannot rebuild: users, restrictions, notes, groups, processes and uploads.

    Example: dlorg backup monday.zip
    """
    from dlorg.store.backup import write_backup
    from dlorg.store.workspace import Workspace

    write_backup(Workspace(workspace), outside_sources(file, workspace))
    print(f"Saved to {file}. It holds password hashes and uploaded data; keep it private.")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace the workspace's users and edits.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Bring back a backup, into the same workspace or a new one.

    Example: dlorg restore monday.zip
    """
    from dlorg.store.backup import restore_backup
    from dlorg.store.workspace import Workspace

    if replaced := restore_backup(Workspace(workspace), file, getpass.getuser(), replace=replace):
        print(f"What was there is saved in {replaced}.")
    print("Restored. Everyone must log in again and make new API tokens. Next: dlorg run LAKE")


def _user(**fields: Any) -> "User":
    from pydantic import ValidationError

    from dlorg.records.people import User

    try:
        return User(**fields)
    except ValidationError:
        raise DlorgError("a user's or a team's name must have 1 to 100 printable characters") from None


def _login(user: "User") -> str:
    return "disabled" if user.disabled else "single sign-on" if user.issuer else "password"


def _split(teams: str) -> list[str]:
    return [team for team in teams.split(",") if team.strip()]


def _password() -> str:
    """Never an option: other users of the machine can read a command line."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")
