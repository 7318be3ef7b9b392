"""`dlorg quality` and `dlorg accept`."""

from pathlib import Path
from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, outside_lake, print_json
from dlorg.cli.terminal import print_table
from dlorg.errors import DlorgError

commands = typer.Typer()


@commands.command()
def quality(
    docs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Check the published tables again, and write Data Docs here.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List the quality checks that failed.

    Example: dlorg quality --docs data-docs
    """
    from dlorg.lake import Lake

    lake = Lake(workspace)
    warned = (summary.path for summary in lake.view.summaries if summary.has_warnings)
    failed = [(path, check) for path in warned for check in lake.table(path).checks if not check.passed]
    if as_json:
        print_json([{"path": path} | check.model_dump() for path, check in failed])
    elif failed:
        print_table(("Path", "Rule", "Action", "Message"), [(path, c.rule, c.action, c.message) for path, c in failed])
    else:
        print("Every check passed.")
    if docs:
        from dlorg.pipeline.checking import write_data_docs

        snapshot = lake.snapshot
        write_data_docs(lake.workspace, snapshot, outside_lake(docs, snapshot.run.request.lake))
        typer.echo(f"Data Docs: {docs / 'index.html'}", err=True)


@commands.command()
def accept(
    path: Annotated[str, typer.Argument(metavar="PATH")], workspace: WorkspaceOption = DEFAULT_WORKSPACE
) -> None:
    """Declare a table's newest version the new normal, whatever the quality rules say of it.

    Example: dlorg accept sales/orders.csv
    """
    from dlorg.lake import Lake
    from dlorg.store.identity import accept_version

    lake = Lake(workspace)
    dataset = lake.table(path)
    if dataset.status != "ok" and not dataset.checks:
        raise DlorgError(f"{path} cannot be read ({dataset.reason}); repair the file, or correct it in dlorg.toml")
    if all(check.passed for check in dataset.checks):
        raise DlorgError(f"{path} failed no check, so there is nothing to accept")
    newest = lake.snapshot.readings.get(dataset.source)
    assert newest
    accept_version(lake.workspace.registry, dataset.id, newest.checksum)
    print("Accepted. `dlorg watch` or the next `dlorg run` publishes it.")
