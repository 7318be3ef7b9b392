"""The main job: a lake in, a published catalog out."""

from pathlib import Path
from typing import Literal

from prefect import runtime
from prefect.task_runners import ThreadPoolTaskRunner

from dlorg.alerts.outbox import Outbox
from dlorg.cores import cores
from dlorg.pipeline.context import RunContext, make_effort, make_request
from dlorg.pipeline.turns import take_turn
from dlorg.records.runs import RunResult
from dlorg.report.content import Report
from dlorg.store.workspace import Workspace
from dlorg_flows.alerting import alerting, under_way
from dlorg_flows.names import run_name
from dlorg_flows.pipeline import run_pipeline
from dlorg_flows.recorded import flow
from dlorg_tasks.base import say
from dlorg_tasks.housekeeping import record_place, tidy_flow_runs, withdraw_restricted


@flow(
    name="dlorg-reorganize",
    flow_run_name=lambda: run_name({"update": "Reorganize", "deep": "Optimize", "fresh": "Rebuild"}),
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
)
def reorganize(
    lake: str = "",
    workspace: Path = Path(".dlorg"),
    config: Path | None = None,
    metadata: Path | None = None,
    embedder: str | None = None,
    method: str | None = None,
    time_limit_s: float | None = None,
    moves: int | None = None,
    seed: int | None = None,
    mode: Literal["update", "deep", "fresh"] = "update",
    inherit: bool = False,
) -> RunResult:
    """Bring a lake's catalog up to date. Returns the published run, and what has changed.

    Args:
        lake: A folder, or a URL such as s3://bucket/prefix. It is only read. Empty, if `config` names all sources.
        workspace: Where dlorg keeps its results.
        config: A dlorg.toml.
        metadata: A CSV with `path` and any of `title`, `description`, `category` and `tags`.
        embedder: auto, minilm, a sentence-transformers model as OWNER/MODEL, or another of docs/embedding.md.
        method: anneal, or one of flat, tags, upgma, organize, sa and fast-sa.
        time_limit_s: Seconds of annealing.
        moves: A budget of moves, which unlike a time limit gives the same result each time.
        seed: Seeds the search.
        mode: update keeps the published catalog; deep replaces it for a clear gain; fresh replaces it.
        inherit: Where no metadata file or embedder is given, use those of the published run.
    """
    outbox = Outbox(Workspace(workspace), config)
    with alerting(outbox):
        effort = make_effort(method, time_limit_s, moves, seed)
        request = make_request(lake, workspace, config, metadata, embedder, effort, inherit=inherit).replace(mode=mode)
        record_place(request)
        with take_turn(request, may_yield=runtime.deployment.id is not None, say=say) as context:
            if context and (report := _run(context, outbox)):
                return RunResult(workspace=request.workspace, run=report.run, is_new=True, changes=report.changes)
            current = outbox.workspace.current()
            return RunResult(workspace=request.workspace, run=current.run if current else None)


def _run(context: RunContext, outbox: Outbox) -> Report | None:
    with under_way(outbox, context.request.location):
        if report := run_pipeline(context):
            withdraw_restricted(context)
            tidy_flow_runs(context.request, context.settings.watch.keep_flow_runs_days)  # also where no check ever runs
        return report
