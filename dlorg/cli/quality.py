"""`dlorg quality` and `dlorg accept`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, outside_sources, print_json
from dlorg.cli.terminal import print_lines, print_table

if TYPE_CHECKING:
    from dlorg.lake.owner import OwnerAccess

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
        print_lines(["", "Next steps", *_next_steps(owner, (path for path, _ in failed))])
    else:
        print("Every check passed.")
    if docs:
        left_out = owner.write_data_docs(outside_sources(docs, workspace))
        typer.echo(f"Data Docs: {docs / 'index.html'}" + f" (less {left_out:,} tables)" * bool(left_out), err=True)
    if fail_on:
        fail_if(owner.objections(with_warnings=fail_on == "warning"), fail_on)


def _next_steps(owner: "OwnerAccess", paths: Iterable[str]) -> Iterator[str]:
    from dlorg.report.advice import is_worth_accepting, troubles

    warned = {dataset.path: dataset for dataset in owner.view.with_warnings()}  # these know of a late delivery
    for path in dict.fromkeys(paths):
        dataset = warned.get(path) or owner.view.table(path)
        if is_worth_accepting(dataset) and owner.attention.is_newly_accepted(dataset):
            yield f"  {path}: wait for the next run, since this version has been accepted"
        else:
            yield f"  {path}: {'; '.join(dict.fromkeys(trouble.next_step for trouble in troubles(dataset)))}"


@commands.command()
def accept(
    path: Annotated[str, typer.Argument(metavar="PATH")], workspace: WorkspaceOption = DEFAULT_WORKSPACE
) -> None:
    """Declare a table's newest version the new normal, whatever the quality rules say of it.

    Example: dlorg accept sales/orders.csv
    """
    from dlorg.report.advice import lasting_failures, way_to_end

    owner = as_owner(workspace)
    owner.edit.accept(path)
    dataset = owner.view.table(path)
    effect = "publishes it" if dataset.status != "ok" or dataset.held_partitions else "takes it as the new normal"
    print(f"Accepted. `dlorg watch` or the next `dlorg run` {effect}.")
    print_lines(f"This warning stays: {c.message}. To end it, {way_to_end(c)}." for c in lasting_failures(dataset))
