"""`dlorg tables`, `tree`, `search`, `related` and `sql`."""

import csv
import re
import sys
from datetime import datetime
from itertools import starmap
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dlorg.cli.options import (
    CATALOG_FIELDS,
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    as_owner,
    print_json,
    print_json_list,
)
from dlorg.cli.terminal import plain, print_lines, print_table, print_tree

if TYPE_CHECKING:
    from dlorg.lake.owner import OwnerAccess
    from dlorg.records.datasets import Dataset

commands = typer.Typer()

CountOption = Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many to list.")]


@commands.command()
def tables(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List every dataset, and why any was set aside.

    Example: dlorg tables --json
    """
    owner = as_owner(workspace)
    view = owner.view
    datasets = (
        (d, view.described_by(d.id) if d.table.document else [], view.unrefreshed_since(d))
        for d in view.datasets(brief=True)
    )
    if as_json:
        print_json_list(starmap(_table_json, datasets))
    else:
        rows = (_table_row(d, described, since, _held_out(owner, d)) for d, described, since in datasets)
        print_table(("Path", "Status", "Rows", "Columns", "Notes"), rows)


def _held_out(owner: "OwnerAccess", dataset: "Dataset") -> int:
    return len(owner.attention.held_out(dataset.id)) if dataset.members else 0


def _table_json(dataset: "Dataset", described: list[str], since: datetime | None) -> dict[str, object]:
    fields = {"id", "path", "status", "reason", "stale", "size", "checksum", "checks", "duplicates", "family"}
    fields |= {"coverage", "origin"}
    fields |= {"members"} if dataset.members else set()
    of_table = {"format", "rows", "columns", "notes", "sample_rows", "is_count_estimated", "facts"}
    table = dataset.table.model_dump(mode="json", include=of_table | {"partition_columns", "partitions"})
    notes = dataset.notes.model_dump(mode="json", include={"description", "licence", "publisher", "owner"})
    table["columns"] = [column | {"personal": bool(column["personal"])} for column in table["columns"]]
    role = {"is_descriptor": dataset.is_descriptor, "describes": described}
    table["unrefreshed_since"] = since and since.isoformat()
    return dataset.model_dump(mode="json", include=fields) | table | {"title": dataset.title} | notes | role


def _table_row(dataset: "Dataset", described: list[str], since: datetime | None, held_out: int) -> tuple[object, ...]:
    from dlorg.report.advice import split_failures

    held, warned = split_failures(dataset)
    notes = [dataset.reason, *(f"held out: {check.message}" for check in held if check.message not in dataset.reason)]
    notes += [f"warning: {check.message}" for check in warned]
    notes += ["the last good version is in the catalog"] * dataset.stale
    notes += [f"not refreshed since {since:%Y-%m-%d %H:%M} UTC: its source is out of reach"] if since else []
    notes += [f"a version of {dataset.family.lead}"] if dataset.family and dataset.is_copy else []
    notes += [f"a collection of {len(dataset.members):,} tables"] if dataset.members else []
    notes += [f"{held_out:,} held out"] * bool(held_out)
    notes += [f"profiled from a sample of {dataset.table.stored_rows:,} rows"] * dataset.table.is_sampled
    if described or dataset.is_descriptor:
        others = f" and {len(described) - 3:,} more" if len(described) > 3 else ""
        notes.append(f"describes {', '.join(described[:3])}{others}" if described else "documentation of no table here")
    size = (
        ("~" * dataset.table.is_count_estimated + f"{dataset.rows:,}", len(dataset.columns))
        if dataset.columns
        else ("", "")
    )
    return dataset.path, dataset.status, *size, "; ".join(filter(None, notes))


@commands.command()
def tree(
    depth: Annotated[int | None, typer.Option(metavar="N", min=1, help="Levels to show.  [default: all]")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Show the catalog's pages and tables.

    Example: dlorg tree --depth 2
    """
    view = as_owner(workspace).view
    titles = {} if depth else {dataset.path: dataset.title for dataset in view.datasets(brief=True)}
    print_tree(view.catalog, lambda path: titles.get(path) or view.table(path).title, depth)


@commands.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY")],
    k: CountOption = 10,
    as_tree: Annotated[bool, typer.Option("--tree", help="Arrange the hits under labels.")] = False,
    period: Annotated[str, typer.Option(metavar="DATES", help="Rows in 2019, 2019-03, 2019..2021 or 2020..")] = "",
    place: Annotated[str, typer.Option(metavar="NAME", help="Rows about a country or region: Germany, US-OH.")] = "",
    folder: Annotated[str, typer.Option(metavar="PATH", help="In this folder of the lake, or below it.")] = "",
    file_format: Annotated[str, typer.Option("--format", metavar="NAME", help="Such as csv or parquet.")] = "",
    owner: Annotated[str, typer.Option(metavar="NAME", help="With this owner.")] = "",
    quality: Annotated[
        Literal["passed", "warnings", "set-aside"] | None, typer.Option(help="With this outcome of the checks.")
    ] = None,
    personal: Annotated[bool | None, typer.Option(help="With personal columns, or without any.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Find tables by meaning, or by a file name, a column name or a cell's value.

    Example: dlorg search "late buses"
    """
    from dlorg.records.filters import SearchFilter

    view = as_owner(workspace).view
    where = SearchFilter(
        period=period, place=place, folder=folder, format=file_format, owner=owner, quality=quality, personal=personal
    )
    hits = view.search(query, k, where=where)
    if as_json:
        print_json(
            view.arrange(hits).model_dump(include=CATALOG_FIELDS) if as_tree else [hit.model_dump() for hit in hits]
        )
    elif not hits:
        print("Nothing matches.")
    elif as_tree:
        print_tree(view.arrange(hits), lambda path: view.table(path).title)
    else:
        whys = ["; ".join([*hit.reasons, *(f"also as {copy}" for copy in hit.copies)]) for hit in hits]
        print_table(
            ("Score", "Path", "Why"), [(f"{h.score:.2f}", h.path, why) for h, why in zip(hits, whys, strict=True)]
        )


@commands.command()
def related(
    path: Annotated[str, typer.Argument(metavar="PATH")],
    k: CountOption = 10,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List the tables that join with a table or can be stacked under it, with the SQL.

    Example: dlorg related sales/orders.csv
    """
    view = as_owner(workspace).view
    found = view.related(view.id_of(path), k)
    if as_json:
        print_json(found.model_dump())
        return
    print("Joinable:" if found.joinable else "Nothing joinable.")
    for join in found.joinable:
        rates = f"{join.match_rate:.0%} match, fan-out {join.fan_out:.1f}" + " in a sample" * join.is_sampled
        print_lines([f"  {join.condition} in {join.path} ({rates})", "      " + re.sub(r"\n *", " ", join.sql)])
    print("Unionable:" if found.unionable else "Nothing unionable.")
    for union in found.unionable:
        columns = ", ".join(own if own == other else f"{own} = {other}" for own, other in union.alignment)
        print_lines([f"  {union.path} (score {union.score:.2f}): {columns}"])


@commands.command()
def sql(query: Annotated[str, typer.Argument(metavar="QUERY")], workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Run one DuckDB SELECT, and print its result as CSV. A table's name is its path in double quotes.

    Example: dlorg sql 'SELECT count(*) FROM "sales/orders.csv"'
    """
    lines, notes = as_owner(workspace).stream_sql(query)
    for note in notes:
        typer.echo(f"dlorg: {plain(note)}", err=True)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    csv.writer(sys.stdout, lineterminator="\n").writerows(lines)
