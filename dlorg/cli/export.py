"""`dlorg export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dlorg.cli.options import CATALOG_FIELDS, DEFAULT_WORKSPACE, WorkspaceOption, outside_sources

if TYPE_CHECKING:
    from dlorg.lake import Lake

commands = typer.Typer()


@commands.command()
def export(
    what: Annotated[Literal["instance", "organization", "catalog", "duckdb", "datapackage", "dcat"], typer.Argument()],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")],
    show_personal: Annotated[
        bool, typer.Option("--show-personal", help="duckdb, datapackage: include personal columns.")
    ] = False,
    show_restricted: Annotated[
        bool, typer.Option("--show-restricted", help="duckdb, datapackage, dcat: include restricted tables.")
    ] = False,
    url: Annotated[str, typer.Option(metavar="ADDRESS", help="dcat: where people reach `dlorg serve`.")] = "",
    publisher: Annotated[str, typer.Option(metavar="NAME", help="dcat: who publishes the catalog.")] = "",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the published run's tables, catalog, organization or column vectors to a file.

    Example: dlorg export duckdb --out lake.duckdb
    """
    from dlorg.lake import Lake

    lake = Lake(workspace)
    out = outside_sources(out, workspace)
    if what == "catalog":
        out.write_text(lake.catalog().model_dump_json(indent=2, include=CATALOG_FIELDS) + "\n", encoding="utf-8")
    elif what == "instance" or what == "organization":
        _export_columns(lake, what, out)
    else:
        exported = lake.export(
            what, out, show_personal=show_personal, show_restricted=show_restricted, url=url, publisher=publisher
        )
        print(f"Datasets in {out}: {exported.datasets:,}")
        if exported.restricted:
            print(f"Left out as restricted: {exported.restricted:,}; --show-restricted includes them")
        if exported.without_personal_columns:
            print(f"Without their personal columns: {exported.without_personal_columns:,}; --show-personal keeps them")


def _export_columns(lake: "Lake", what: str, out: Path) -> None:
    """Write the thesis's problem or its organization, which are worked out when they are asked for."""
    from dlorg.embed.cache import CachedEmbedder
    from dlorg.embed.load import load_embedder
    from dlorg.optimizer.evaluate import evaluate
    from dlorg.optimizer.files import write_instance, write_organization
    from dlorg.pipeline.columns import lake_problem, published_organization

    snapshot, workspace = lake.snapshot, lake.workspace
    embedder = CachedEmbedder(load_embedder(snapshot.settings.embedder, workspace.models), workspace.vectors)
    problem = lake_problem(snapshot, snapshot.settings, embedder, workspace)
    if what == "instance":
        write_instance(out, problem)
    else:
        write_organization(out, organization := published_organization(snapshot, problem))
        print(f"Effectiveness {evaluate(problem, organization).effectiveness:.4f}, of {problem.columns:,} columns")
