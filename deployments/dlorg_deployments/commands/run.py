"""`dlorg run`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, ConfigOption, JsonOption, WorkspaceOption, print_json
from dlorg.cli.quality import FailOnOption, fail_if
from dlorg.errors import DlorgError
from dlorg_flows.server.launch import early_start

if TYPE_CHECKING:
    from dlorg.pipeline.context import RunContext
    from dlorg.records.runs import Request

commands = typer.Typer()

MetadataOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A CSV with path and any of title, description, category, tags.")
]
EmbedderOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="auto (default), minilm, OWNER/MODEL, fasttext or another of docs/embedding.md."),
]
TimeLimitOption = Annotated[
    float | None, typer.Option(metavar="S", help="Seconds of annealing.  [default: by the lake's size]")
]
SeedOption = Annotated[int | None, typer.Option(metavar="N", help="Seeds the search.  [default: 0]")]


@commands.command()
@early_start()
def run(
    lake: Annotated[
        str | None,
        typer.Argument(metavar="LAKE", help="A folder or a URL. Left out: the last run's, or dlorg.toml's sources."),
    ] = None,
    metadata: MetadataOption = None,
    time_limit: TimeLimitOption = None,
    moves: Annotated[int | None, typer.Option(metavar="N", help="A move budget, for a repeatable result.")] = None,
    seed: SeedOption = None,
    embedder: EmbedderOption = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="anneal (default), flat, tags, upgma, organize, sa or fast-sa.")
    ] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Search anew; replace the catalog for a clear gain.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Make the catalog anew.")] = False,
    fail_on: FailOnOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Organize a lake, or bring its catalog up to date.

    Example: dlorg run data/lake --time-limit 10
    """
    from dlorg.alerts.gate import objections
    from dlorg.alerts.outbox import Outbox
    from dlorg.pipeline.context import RunContext, make_effort, make_request
    from dlorg.pipeline.handover import leave_listing
    from dlorg.pipeline.outages import outages_of
    from dlorg.pipeline.planning import has_work, list_lake
    from dlorg.report.summary import summarize
    from dlorg.store.history import last_request
    from dlorg.store.workspace import Workspace
    from dlorg_deployments.foreground import in_foreground, preload
    from dlorg_deployments.telling import tell_without_a_run, telling_of_failure

    last = last_request(Workspace(workspace))
    if lake is None and last:
        lake, config, metadata = last.lake, config or last.config, metadata or last.metadata
        embedder = embedder or last.embedder
    effort = make_effort(method, time_limit, moves, seed)
    outbox = Outbox(Workspace(workspace), config)
    with ExitStack() as stack:
        # A Prefect server takes seconds to start, so mistakes and an unchanged lake are found first.
        with telling_of_failure(outbox, lake or "", last):
            request = make_request(lake or "", workspace, config, metadata, embedder, effort)
            context = RunContext.open(request.replace(mode="fresh" if fresh else "deep" if deep else "update"))
            listing = list_lake(context)
            leave_listing(context, listing)
            if is_due := has_work(context, listing):
                check_choices(context)
                stack.enter_context(in_foreground(lambda: preload(context.request)))
        published = is_due and _run_flow(context.request)
    if not is_due:
        tell_without_a_run(outbox)
    snapshot = context.workspace.published()
    result = snapshot.run
    if not published:  # the reason for an outage may be another by now
        result = result.replace(outages=outages_of(listing, snapshot))
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print(*summarize(result, is_new=published), sep="\n")
    if fail_on:
        fail_if(objections(snapshot, with_warnings=fail_on == "warning"), fail_on)


def _run_flow(request: "Request") -> bool:
    from dlorg_flows.reorganize import reorganize

    return reorganize(**request.model_dump(exclude={"effort"}), **request.effort.model_dump()).is_new


def check_choices(context: "RunContext") -> None:
    """Fail at the start on what would fail later."""
    from dlorg.pipeline.embedding import check_model

    if context.effort.method != "anneal":
        from dlorg.optimizer.solve import METHODS

        if context.effort.method not in METHODS:
            raise DlorgError(f"unknown method {context.effort.method!r}; choose one of {', '.join(METHODS)}")
    check_model(context.settings.embedder)
