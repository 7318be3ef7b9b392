"""The thesis's problem for a lake: an organization of its columns, for `--method` and for the exports."""

from pathlib import Path

import numpy as np

from dlorg.discovery.catalog.classification import classification_for, lexicon_for
from dlorg.discovery.catalog.hierarchy import Hierarchy
from dlorg.embed.base import Embedder
from dlorg.embed.topics import build_problem
from dlorg.errors import DlorgError
from dlorg.llm import connect_llm
from dlorg.optimizer.evaluate import evaluate, success_probability
from dlorg.optimizer.files import read_organization, write_organization
from dlorg.optimizer.linkage import EXACT_LIMIT, upgma
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Solution
from dlorg.optimizer.solve import solve
from dlorg.parallel import Parallel
from dlorg.pipeline import organizing
from dlorg.pipeline.context import RunContext
from dlorg.plugins import load_plugin
from dlorg.records.runs import CatalogResult, Effort
from dlorg.settings import Settings
from dlorg.store.snapshot import Draft, Snapshot
from dlorg.store.workspace import Workspace

MOST_COLUMNS_COMPARED = 20_000  # counting similar columns as a success compares all pairs
MOST_RESTARTS_SHOWN = 50


def lake_problem(snapshot: Snapshot, settings: Settings, embedder: Embedder, workspace: Workspace) -> Problem:
    """Return a vector for each text column of the listed tables, which are numbered in order of their paths."""
    datasets = sorted((dataset for dataset in snapshot.datasets.values() if dataset.is_listed), key=lambda d: d.path)
    classification = classification_for(lexicon_for(settings.catalog), embedder)
    pulls = np.array([classification.pull(snapshot.descriptions[dataset.id].terms) for dataset in datasets])
    return build_problem(datasets, embedder, connect_llm(settings.llm, workspace.models), pulls)


def initialize(settings: Settings, problem: Problem, exact_limit: int = EXACT_LIMIT) -> Organization:
    name = settings.optimizer.initializer
    if name == "upgma":
        return upgma(problem, exact_limit)
    plugin = load_plugin(name)
    start = plugin.initialize(problem) if hasattr(plugin, "initialize") else None
    if not isinstance(start, Organization) or start.columns != problem.columns:
        raise DlorgError(
            f"the initializer {name!r} needs `initialize(problem)` to return an Organization of its columns"
        )
    return start


def search(
    settings: Settings, effort: Effort, problem: Problem, start: Organization, parallel: Parallel | None = None
) -> Solution:
    return solve(
        problem,
        effort.method or "anneal",
        start=start,
        time_limit_s=effort.time_limit_s,
        moves=effort.moves,
        seed=effort.seed or 0,
        restarts=settings.optimizer.restarts,
        parallel=parallel,
    )


def show(
    context: RunContext,
    draft: Draft,
    classified: organizing.Classified,
    problem: Problem,
    start: Organization,
    solution: Solution,
) -> CatalogResult:
    """Store an organization, and its own states as the catalog's pages."""
    from dlorg.report.plots import draw

    items = organizing.listed_items(draft, classified)
    layout = organizing.fold(context, draft, organizing.Start(items, Hierarchy.of(solution.organization, problem)))
    organizing.store(context, draft, layout, items)

    def save(out: Path) -> None:
        write_organization(out / "organization.json", solution.organization)

    draft.cache.fill(entry := draft.cache.entry("organization", draft.id), None, save)
    draft.retain("organization", [entry.name])
    scored = {"Result": evaluate(problem, solution.organization), "Starting tree": evaluate(problem, start)}
    if problem.columns <= MOST_COLUMNS_COMPARED:
        title = "The chance of finding each table, or a column like one of its own"
        curves = {name: success_probability(problem, evaluation) for name, evaluation in scored.items()}
    else:
        title = "The chance of finding each table"
        curves = {name: evaluation.table_found for name, evaluation in scored.items()}
    best = sorted(solution.restarts, key=lambda restart: -restart.effectiveness)[:MOST_RESTARTS_SHOWN]
    return CatalogResult(
        kind="fresh",
        effectiveness=scored["Result"].effectiveness,
        start_effectiveness=scored["Starting tree"].effectiveness,
        pages=len(layout.pages),
        tables_at_last_rebuild=len(items.ids),
        restarts=tuple(organizing.restart_row(r.seed, r.effectiveness, r.moves, r.runtime_s) for r in best),
        plots=draw([restart.trace for restart in solution.restarts], curves, title),
    )


def published_organization(snapshot: Snapshot, problem: Problem) -> Organization:
    """Return the organization that a run showed. If it needed none, search for one with the run's effort."""
    if names := snapshot.retained("organization"):
        return read_organization(snapshot.cache.root / names[0] / "organization.json")
    start = initialize(snapshot.settings, problem)
    return search(snapshot.settings, snapshot.run.request.effort, problem, start).organization
