"""Classify tables, and work them into the catalog or anneal a new one."""

from functools import partial
from typing import Any

from prefect import unmapped
from prefect.utilities.annotations import opaque

from dlorg.embed.base import Embedder
from dlorg.parallel import in_threads
from dlorg.pipeline import organizing
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.organizing import Annealed, Classified, Restart, Start
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.workers import Fault, in_worker, stop_workers
from dlorg.records.runs import CatalogResult, ChangeSet
from dlorg_tasks.base import as_task, in_flow, log, side_by_side, step
from dlorg_tasks.cluster import map_task

WORTH_PROCESSES = 1_000  # tables; with fewer, starting a process costs more than sharing the interpreter does
UNLIMITED_MB = 1 << 30  # the limit of a worker's memory is for one file


def organize(context: RunContext, plan: Plan, changes: ChangeSet, embedder: Embedder) -> CatalogResult:
    classified = embed_tables(context, plan, changes, embedder)
    updated = fit_changes(context, plan, classified) if classified.suits_pages else None
    if context.effort.method != "anneal" or context.settings.catalog.objective == "effectiveness":
        return (
            updated
            if updated and context.request.mode == "update"
            else _by_columns(context, plan, classified, embedder)
        )
    if updated and not context.wants_search:
        return updated
    start = build_tree(context, plan, classified)
    return evaluate(context, plan, start, updated, *_map_restarts(context, start))


@step("Embed and classify tables")
def embed_tables(context: RunContext, plan: Plan, changes: ChangeSet, embedder: Embedder) -> Classified:
    return organizing.classify(context, plan, changes, embedder)


@step("Fit changes into the catalog")
def fit_changes(context: RunContext, plan: Plan, classified: Classified) -> CatalogResult:
    return organizing.update(context, plan, classified)


@step("Build the UPGMA tree")
def build_tree(context: RunContext, plan: Plan, classified: Classified) -> Start:
    return organizing.build_start(context, plan, classified)


def _restart(start: Start, restart: Restart, in_process: bool) -> Annealed:
    work = partial(organizing.anneal, start, restart)
    found = in_worker(work, UNLIMITED_MB) if in_process else work()
    return work() if isinstance(found, Fault) else found


_restart.__name__ = "Annealing restart"  # Dask's dashboard goes by this
_restart_task: Any = as_task(_restart, "Annealing restart", "Restart {restart.number}, seed {restart.seed}")


def _map_restarts(context: RunContext, start: Start) -> list[Annealed]:
    restarts = organizing.plan_restarts(context)
    in_process = len(start.items.ids) >= WORTH_PROCESSES and not context.settings.cluster
    if in_flow():
        given = start if context.settings.cluster else opaque(start)  # Dask would take the annotation for a tuple
        found = map_task(_restart_task, start=unmapped(given), restart=restarts, in_process=unmapped(in_process))
    else:
        found = in_threads(partial(_restart, start, in_process=in_process), restarts)
    if in_process:
        stop_workers()
    return found


@step("Evaluate")
def evaluate(
    context: RunContext, plan: Plan, start: Start, updated: CatalogResult | None, *restarts: Annealed
) -> CatalogResult:
    result = organizing.choose(context, plan.draft, start, restarts, updated)
    if result.kind == "update":
        best = max(annealed.effectiveness for annealed in restarts)
        log().info("Annealing reached %.4f against %.4f, no clear gain, so the pages stay", best, result.effectiveness)
    return result


def _by_columns(context: RunContext, plan: Plan, classified: Classified, embedder: Embedder) -> CatalogResult:
    """Organize the columns by one of the thesis's methods, and show that organization."""
    from dlorg.pipeline import columns  # it loads Numba, which an update has no time for

    problem = step("Embed columns")(columns.lake_problem)(plan.draft, context.settings, embedder, context.workspace)
    start = step("Build the UPGMA tree")(columns.initialize)(context.settings, problem)
    solution = columns.search(context.settings, context.effort, problem, start, side_by_side("Restart"))
    return step("Evaluate")(columns.show)(context, plan.draft, classified, problem, start, solution)
