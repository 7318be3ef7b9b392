"""`dlorg quality` and `dlorg accept`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, outside_sources, print_json
from dlorg.cli.terminal import print_table

commands = typer.Typer()

FAILED_ON_REQUEST = 3  # the exit code; 1 is an error, and 2 a mistake in the options

FailOnOption = Annotated[
    Literal["quarantine", "warning"] | None,
    typer.Option(help="Exit with 3 if a dataset is set aside; with `warning`, also for any lesser problem."),
]


def fail_if(objections: list[str], level: str) -> None:
    if objections:
        typer.echo(f"dlorg: --fail-on {level}: {', '.join(objections)}; `dlorg quality` says which", err=True)
        raise typer.Exit(FAILED_ON_REQUEST)


@commands.command()
def quality(
    docs: Annotated[Path | None, typer.Option(metavar="DIR", help="Write Great Expectations' Data Docs here.")] = None,
    fail_on: FailOnOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List the quality checks that failed, and the files that cannot be read.

    Example: dlorg quality --docs data-docs
    """
    owner = as_owner(workspace)
    failed = owner.view.failed_checks()
    if as_json:
        print_json([{"path": path} | check.model_dump() for path, check in failed])
    elif failed:
        print_table(("Path", "Rule", "Action", "Message"), [(path, c.rule, c.action, c.message) for path, c in failed])
    else:
        print("Every check passed.")
    if docs:
        left_out = owner.write_data_docs(outside_sources(docs, workspace))
        typer.echo(f"Data Docs: {docs / 'index.html'}" + f" (less {left_out:,} tables)" * bool(left_out), err=True)
    if fail_on:
        fail_if(owner.objections(with_warnings=fail_on == "warning"), fail_on)


@commands.command()
def accept(
    path: Annotated[str, typer.Argument(metavar="PATH")], workspace: WorkspaceOption = DEFAULT_WORKSPACE
) -> None:
    """Declare a table's newest version the new normal, whatever the quality rules say of it.

    Example: dlorg accept sales/orders.csv
    """
    as_owner(workspace).edit.accept(path)
    print("Accepted. `dlorg watch` or the next `dlorg run` publishes it.")
