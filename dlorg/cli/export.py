"""`dlorg export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dlorg.cli.options import CATALOG_FIELDS, DEFAULT_WORKSPACE, WorkspaceOption, outside_lake

commands = typer.Typer()


@commands.command()
def export(
    what: Annotated[Literal["instance", "organization", "catalog"], typer.Argument()],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the published run's column vectors, organization or catalog to a file.

    Example: dlorg export catalog --out catalog.json
    """
    from dlorg.lake import Lake

    lake = Lake(workspace)
    snapshot = lake.snapshot
    out = outside_lake(out, snapshot.run.request.lake)
    if what == "catalog":
        out.write_text(lake.catalog().model_dump_json(indent=2, include=CATALOG_FIELDS) + "\n", encoding="utf-8")
    elif what == "organization":
        out.write_bytes(snapshot.organization.read_bytes())
    else:
        from dlorg.embed.topics import Topics
        from dlorg.optimizer.files import write_instance

        write_instance(out, Topics.load(snapshot.topics).problem)
