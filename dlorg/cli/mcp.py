"""`dlorg mcp`."""

from contextlib import closing, suppress
from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, ConfigOption, WorkspaceOption, web_settings

commands = typer.Typer()


@commands.command()
def mcp(
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the role and teams of this user of the web catalog.")
    ] = None,
    show_personal: Annotated[bool, typer.Option("--show-personal", help="Do not mask personal columns.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    config: ConfigOption = None,
) -> None:
    """Serve the catalog to an AI assistant, over MCP on standard input and output.

    Example: dlorg mcp --workspace /srv/catalog/.dlorg
    """
    from dlorg.lake.owner import OwnerGateway
    from dlorg.mcp.server import build_server

    settings = web_settings(workspace, config)
    if show_personal:
        settings = settings.model_copy(update={"mask_personal_in_mcp": False})
    with closing(OwnerGateway(workspace, settings, user)) as gateway, suppress(KeyboardInterrupt):
        build_server(gateway.admit, may_edit=gateway.admit().user.may("editor")).run("stdio")
