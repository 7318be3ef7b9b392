"""From datasets to an organization: made anew, or carried on from the published one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dlorg.discovery.catalog import build_catalog
from dlorg.embed.base import Embedder
from dlorg.embed.topics import Topics, build_topics
from dlorg.errors import DlorgError
from dlorg.llm import connect_llm
from dlorg.optimizer.evaluate import Evaluation, evaluate
from dlorg.optimizer.files import read_organization, write_organization
from dlorg.optimizer.linkage import upgma
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Solution
from dlorg.optimizer.solve import solve
from dlorg.optimizer.update import update
from dlorg.parallel import Parallel
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.planning import Plan
from dlorg.plugins import load_plugin
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import CatalogResult, Plot
from dlorg.report.plots import draw
from dlorg.store.snapshot import Draft, Snapshot

# A column whose vector turned further than this is placed again, as a new one.
SAME_COLUMN_COSINE = 0.9


@dataclass(frozen=True)
class Embedding:
    topics: Topics
    old_column: NDArray[np.int64] | None  # each column's index in the published run, or -1; None to start anew


@dataclass(frozen=True)
class Outcome:
    solution: Solution
    evaluation: Evaluation
    start: Evaluation | None  # of the tree that a whole search started from
    is_fresh: bool  # it replaces the published catalog


def listed(draft: Draft) -> list[Dataset]:
    return sorted((dataset for dataset in draft.datasets.values() if dataset.is_listed), key=lambda d: d.path)


def embed(context: RunContext, plan: Plan, embedder: Embedder) -> Embedding:
    members, llm = listed(plan.draft), connect_llm(context.settings.llm, context.workspace.models)
    if plan.base and not plan.rebuild and _can_carry_on(context, plan.base, members, embedder.name):
        old = Topics.load(plan.base.topics)
        topics = build_topics(members, embedder, old, llm)
        return Embedding(topics, _match_columns(old, topics))
    return Embedding(build_topics(members, embedder, None, llm), None)


def _can_carry_on(context: RunContext, base: Snapshot, members: Sequence[Dataset], embedder: str) -> bool:
    """People learn a catalog, so it is kept unless it was made in another way, or for a much smaller lake."""
    run, before, now = base.run, base.settings, context.settings
    return (
        context.request.mode != "fresh"
        and context.effort.method == run.request.effort.method == "anneal"
        and embedder == run.embedder
        and (before.catalog, before.llm, before.optimizer.initializer)
        == (now.catalog, now.llm, now.optimizer.initializer)
        and len(members) <= 2 * min(run.tables_at_last_rebuild, sum(dataset.id in base.paths for dataset in members))
    )


def _match_columns(old: Topics, new: Topics) -> NDArray[np.int64]:
    index = {column: number for number, column in enumerate(old.columns)}
    old_column = np.array([index.get(column, -1) for column in new.columns])
    cosines = np.einsum("ij,ij->i", old.problem.units[old_column], new.problem.units)
    return np.where(cosines >= SAME_COLUMN_COSINE, old_column, -1)


def carry_on(context: RunContext, base: Snapshot, embedding: Embedding) -> Solution:
    """Fit the changed columns into the published organization."""
    assert embedding.old_column is not None
    published = read_organization(base.organization)
    if np.array_equal(embedding.old_column, np.arange(published.columns)):
        return Solution(published, evaluate(embedding.topics.problem, published).effectiveness)
    return update(embedding.topics.problem, published, embedding.old_column, context.effort.seed or 0)


def initialize(context: RunContext, problem: Problem) -> Organization:
    name = context.settings.optimizer.initializer
    if name == "upgma":
        return upgma(problem)
    plugin = load_plugin(name)
    start = plugin.initialize(problem) if hasattr(plugin, "initialize") else None
    if not isinstance(start, Organization) or start.columns != problem.columns:
        raise DlorgError(
            f"the initializer {name!r} needs `initialize(problem)` to return an Organization of its columns"
        )
    return start


def search(context: RunContext, problem: Problem, start: Organization, parallel: Parallel | None = None) -> Solution:
    effort = context.effort
    deep = context.request.mode == "deep" and context.request.effort.time_limit_s is None and effort.moves is None
    return solve(
        problem,
        effort.method or "anneal",
        start=start,
        time_limit_s=context.settings.watch.deep_time_limit_s if deep else effort.time_limit_s,
        moves=effort.moves,
        seed=effort.seed or 0,
        restarts=context.settings.optimizer.restarts,
        parallel=parallel,
    )


def choose(
    context: RunContext,
    problem: Problem,
    carried: Solution | None,
    start: Organization | None,
    searched: Solution | None,
) -> Outcome:
    """Score both from scratch. The search's result replaces the published organization only for a clear gain."""
    baseline = evaluate(problem, start) if start else None
    kept = Outcome(carried, evaluate(problem, carried.organization), baseline, False) if carried else None
    if searched:
        new = Outcome(searched, evaluate(problem, searched.organization), baseline, True)
        margin = 1 + context.settings.optimizer.clear_gain
        if not kept or new.evaluation.effectiveness > margin * kept.evaluation.effectiveness:
            return new
    assert kept
    return kept


def fold(context: RunContext, plan: Plan, embedding: Embedding, outcome: Outcome, embedder: Embedder) -> CatalogResult:
    draft, base, settings = plan.draft, plan.base, context.settings.catalog
    if context.effort.method != "anneal":  # a baseline shows its own organization
        settings = settings.model_copy(update={"objective": "effectiveness"})
    members, solution = listed(draft), outcome.solution
    previous = _published_catalog(base, list(draft.datasets.values()))
    llm = connect_llm(context.settings.llm, context.workspace.models)
    catalog = build_catalog(
        members, embedding.topics, solution.organization, embedder, settings, previous, llm, refold=outcome.is_fresh
    )
    draft.set_value("catalog", catalog)

    def save(out: Path) -> None:
        embedding.topics.save(out / "topics.npz")
        write_organization(out / "organization.json", solution.organization)

    draft.cache.fill(entry := draft.cache.entry("organization", draft.id), None, save)
    draft.retain("organization", [entry.name])
    plots = draw(embedding.topics.problem, solution, outcome.evaluation, outcome.start)
    start = outcome.start.effectiveness if outcome.start else base.run.start_effectiveness if base else 0.0
    return CatalogResult(
        kind="fresh" if outcome.is_fresh else "update",
        effectiveness=outcome.evaluation.effectiveness,
        start_effectiveness=start,
        pages=len(catalog.pages),
        tables_at_last_rebuild=base.run.tables_at_last_rebuild if base and not outcome.is_fresh else len(members),
        restarts=tuple(
            {
                "seed": r.seed,
                "effectiveness": round(r.effectiveness, 4),
                "moves": r.moves,
                "seconds": round(r.runtime_s, 1),
            }
            for r in sorted(solution.restarts, key=lambda restart: -restart.effectiveness)[:50]
        ),
        plots={key: Plot(title=plot.title, url=plot.url) for key, plot in plots.items()},
    )


def _published_catalog(base: Snapshot | None, datasets: Sequence[Dataset]) -> Catalog | None:
    """The published catalog in today's paths. A family's place passes to its new lead."""
    if not base:
        return None
    now = {
        old: dataset.family.lead if dataset.family else dataset.path
        for dataset in datasets
        if (old := base.paths.get(dataset.id))
    }
    catalog, pages, housed = base.catalog, {}, set[str]()
    for page_id, page in catalog.pages.items():
        # A removed table keeps its entry, which tells that the page has changed, under a path that no file can have.
        paths = {path: now.get(path, f"//{path}") for path in page.tables}
        residents = dict.fromkeys(paths[path] for path in page.own_tables if paths[path] not in housed)
        guests = dict.fromkeys(paths[path] for path in page.cross_listed if paths[path] not in residents)
        housed.update(residents)
        pages[page_id] = page.replace(tables=(*residents, *guests), cross_listed=tuple(guests))
    return catalog.replace(pages=pages)
