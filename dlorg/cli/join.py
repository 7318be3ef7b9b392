"""`dlorg join`."""

from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, print_json
from dlorg.cli.terminal import print_lines

commands = typer.Typer()


@commands.command()
def join(
    paths: Annotated[list[str], typer.Argument(metavar="PATH PATH...")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Print the SQL that joins some tables, through any that lie between them.

    Example: dlorg join sales/customers.csv sales/products.csv
    """
    from dlorg.lake.joining import plan_join

    plan = plan_join(as_owner(workspace).view, paths)
    if as_json:
        print_json(plan.model_dump())
    else:
        print_lines(plan.sql.split("\n"))
