"""`dlorg suite`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, outside_sources, print_json
from dlorg.cli.terminal import plain, print_lines, print_table
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    from dlorg.records.expectations import Suite

commands = typer.Typer()


@commands.command()
def suite(
    path: Annotated[str, typer.Argument(metavar="PATH")],
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write suite.json and data.parquet for Great Expectations.")
    ] = None,
    edited: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Take back an edited suite.json.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop all edits.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show what is expected of a table, with the verdicts. Export it, or take it back edited.

    Example: dlorg suite sales/orders.csv --export orders-suite
    """
    if sum(map(bool, (export, edited, reset))) > 1:
        raise DlorgError("give only one of --export, --import and --reset")
    owner = as_owner(workspace)
    dataset_id, remarks = owner.view.id_of(path), []
    if export:
        remarks = owner.export_suite(dataset_id, outside_sources(export, workspace))
        remarks.append(f"Wrote suite.json and data.parquet in {export}")
    elif edited:
        remarks = [*owner.edit.edit_suite(path, edited.read_bytes()), "Saved. The next run applies it."]
    elif reset:
        owner.edit.reset_suite(path)
        remarks = ["The edits are dropped. The next run judges the table without them."]
    for remark in remarks:
        typer.echo(plain(remark), err=as_json)
    if as_json:
        print_json(owner.renewed().suite(dataset_id).model_dump(mode="json"))
    elif not remarks:
        _print_suite(owner.suite(dataset_id))


def _print_suite(found: "Suite") -> None:
    rows = [
        (one.verdict, one.expectation.action, one.expectation.origin, one.text + f": {one.finding}" * bool(one.finding))
        for one in sorted(found.entries, key=lambda entry: entry.verdict == "passed")
    ]
    if rows:
        print_table(("Verdict", "Action", "Origin", "Expectation"), rows)
    print_lines(f"{note}." for note in found.notes or ["Nothing is expected of it yet"] * (not rows))
