"""From changed datasets to the catalog: worked into the published one, or made anew."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from dlorg.discovery.catalog import describing
from dlorg.discovery.catalog.context import weigh_by_context
from dlorg.discovery.catalog.dividing import Annealer, Cutter
from dlorg.discovery.catalog.evaluation import chances_of_finding
from dlorg.discovery.catalog.hierarchy import EXACT_LIMIT, Hierarchy, problem_of
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labellers import Rewording, load_labeller
from dlorg.discovery.catalog.labels import label_pages, tables_below
from dlorg.discovery.catalog.paging import Layout, Pager
from dlorg.discovery.catalog.projects import group_projects
from dlorg.discovery.catalog.stored import StoredCatalog, replace_catalog
from dlorg.discovery.catalog.update import Update
from dlorg.embed.base import Embedder, Vectors
from dlorg.llm import connect_llm
from dlorg.parallel import batched, two_at_a_time
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.planning import Plan
from dlorg.records.base import digest
from dlorg.records.catalog import ROOT, Description, FolderPlace, StoredPage
from dlorg.records.datasets import Dataset
from dlorg.records.people import PageName
from dlorg.records.runs import CatalogResult, ChangeSet
from dlorg.store.page_names import place_names
from dlorg.store.snapshot import Draft, Snapshot
from dlorg.store.versioned import DraftRecords, Records

BATCH = 250  # datasets that are described at a time
KEPT_SHARE = 0.7  # of the tables, before and after: with fewer in common, the old pages no longer suit the lake
MOST_GROWTH = 2  # times the tables that the pages were made for
RESTARTS, DEEP_EFFORT = 2, 5


@dataclass(frozen=True)
class Classified:
    """The datasets whose descriptions have been brought up to date, by id."""

    listed: tuple[str, ...]
    unlisted: tuple[str, ...]  # removed, set aside, or a copy
    differing: tuple[str, ...]  # those whose description is not as it was
    is_whole: bool  # every dataset was described
    suits_pages: bool  # the published pages can take the change


@dataclass(frozen=True)
class Start:
    items: Items
    hierarchy: Hierarchy


@dataclass(frozen=True)
class Restart:
    """One annealing of the whole catalog. It says all that a worker needs besides the start."""

    number: int
    seed: int
    page_size: int
    effort: float
    moves: int | None
    time_limit_s: float | None


@dataclass(frozen=True)
class Annealed:
    restart: Restart
    layout: Layout
    effectiveness: float
    moves: int
    runtime_s: float
    trace: tuple[tuple[float, float], ...]  # (seconds, value) on the first page


def stored_catalog(draft: Draft) -> StoredCatalog:
    return StoredCatalog(
        pages=draft.records("pages", StoredPage),
        descriptions=draft.records("descriptions", Description),
        listings=draft.records("listings", tuple[str, ...]),
        folders=draft.records("folder places", FolderPlace),
    )


def _listings(snapshot: Snapshot) -> Records[tuple[str, ...]]:
    return snapshot.records("listings", tuple[str, ...])


def classify(context: RunContext, plan: Plan, changes: ChangeSet, embedder: Embedder) -> Classified:
    """Describe the changed datasets, or all of them if they would now be described in another way."""
    draft, settings = plan.draft, context.settings
    recipe = digest(describing.VERSION, embedder.name, settings.catalog, settings.llm, settings.optimizer.initializer)
    is_same_recipe = draft.value("catalog recipe", str) == recipe
    is_whole = changes.rebuild or not is_same_recipe
    draft.set_value("catalog recipe", recipe)
    llm = connect_llm(settings.llm, context.workspace.models)
    descriptions: DraftRecords[Description] = draft.records("descriptions", Description)
    listed, unlisted, differing = list[str](), list(changes.removed), list[str]()
    descriptions.delete(changes.removed)

    def describe(batch: list[tuple[str, Dataset]]) -> tuple[dict[str, bool], dict[str, Description]]:
        # A copy or a collection's member is described too, since it stands in for a lead that a reader may not see.
        usable = {key: d.as_listed for key, d in batch if d.is_listed or (d.usable and (d.is_copy or d.collection))}
        found = describing.describe(list(usable.values()), embedder, settings.catalog, llm)
        return {key: dataset.is_listed for key, dataset in batch}, dict(zip(usable, found, strict=True))

    batches = batched(draft.datasets.items() if is_whole else draft.datasets.stream(changes.changed), BATCH)
    # A batch takes a language model minutes, which Ctrl-C would have to wait for in another thread.
    for is_listed, found in map(describe, batches) if llm else two_at_a_time(describe, batches):
        differing += descriptions.write(found)
        descriptions.delete(key for key in is_listed if key not in found)
        for key in is_listed:
            (listed if is_listed[key] else unlisted).append(key)
    suits_pages = is_same_recipe and _suits_pages(context, plan, listed, unlisted)
    return Classified(tuple(listed), tuple(unlisted), tuple(differing), is_whole, suits_pages)


def _suits_pages(context: RunContext, plan: Plan, listed: Sequence[str], unlisted: Sequence[str]) -> bool:
    """People learn a catalog, so it is kept unless it was made in another way, or for a very different lake."""
    base, listings = plan.base, _listings(plan.draft)
    if base is None or context.request.mode == "fresh":
        return False
    before = base.pages[ROOT].size
    kept = before - len(listings.many(unlisted))
    now = kept + len(listed) - len(listings.many(listed))
    return (
        context.effort.method == base.run.request.effort.method == "anneal"
        and kept >= KEPT_SHARE * max(before, now)
        and now <= MOST_GROWTH * base.run.tables_at_last_rebuild
    )


def update(context: RunContext, plan: Plan, classified: Classified) -> CatalogResult:
    """Work the change into the published pages."""
    base, draft = plan.base, plan.draft
    assert base
    with draft.transaction():
        changing = Update(stored_catalog(draft), context.settings.catalog, _rewording(context, draft))
        changing.apply(classified.listed, classified.unlisted, base.descriptions.many(classified.differing))
    draft.retain("organization", [])
    kept = base.run.model_dump(include={"effectiveness", "start_effectiveness", "tables_at_last_rebuild"})
    return CatalogResult(kind="update", pages=len(draft.pages), **kept)


def listed_items(draft: Draft, classified: Classified) -> Items:
    """Return all listed tables, in order of their paths."""
    unchanged = () if classified.is_whole else _listings(draft)
    ids = set(chain(unchanged, classified.listed)).difference(classified.unlisted)
    return Items.of(draft.descriptions.stream(sorted(ids, key=draft.paths.load().__getitem__)))


def build_start(context: RunContext, plan: Plan, classified: Classified) -> Start:
    """Group the tables into projects, and build the tree that annealing starts from."""
    from dlorg.pipeline.columns import initialize

    named_pages = _named_pages(context.curation.page_names, plan.base)
    items = weigh_by_context(group_projects(listed_items(plan.draft, classified), named_pages))
    problem = problem_of(items)
    return Start(items, Hierarchy.of(initialize(context.settings, problem, EXACT_LIMIT), problem))


def _named_pages(names: Sequence[PageName], base: Snapshot | None) -> list[frozenset[str]]:
    """Return the tables of each page that people named: those that they knew, and any that have joined them since."""
    tables = {name.id: name.datasets for name in names}
    if names and base:
        pages = base.pages.load()
        for page_id, name in place_names(names, base.catalog, base.paths.load()):
            published = frozenset(tables_below(pages, pages[page_id]))
            if published.issuperset(_listings(base).many(name.datasets)):
                tables[name.id] = published
    return list(dict.fromkeys(tables.values()))


def plan_restarts(context: RunContext) -> list[Restart]:
    settings, effort, limit_s = context.settings, context.effort, context.effort.time_limit_s
    is_deep = context.request.mode == "deep"
    if is_deep and context.request.effort.time_limit_s is None and effort.moves is None:
        limit_s = settings.watch.deep_time_limit_s
    count, size, times = (
        settings.optimizer.restarts or RESTARTS,
        settings.catalog.page_size,
        DEEP_EFFORT if is_deep else 1,
    )
    # Restarts may have to take turns, so each has its share of the time.
    share_s = limit_s and limit_s / count
    return [Restart(n + 1, (effort.seed or 0) + n, size, times, effort.moves, share_s) for n in range(count)]


def anneal(start: Start, restart: Restart) -> Annealed:
    began, items, page_size = time.monotonic(), start.items, restart.page_size
    annealer = Annealer(
        items, page_size, start.hierarchy, restart.seed, restart.effort, restart.moves, restart.time_limit_s
    )
    layout = Pager(items, annealer, page_size).lay_out_lake()
    effectiveness = float(chances_of_finding(layout.pages, items).mean())
    return Annealed(restart, layout, effectiveness, annealer.moves_made, time.monotonic() - began, annealer.trace)


def fold(context: RunContext, draft: Draft, start: Start) -> Layout:
    """Return the start's own tree as labelled pages."""
    size = context.settings.catalog.page_size
    return _labelled(
        context, draft, Pager(start.items, Cutter(start.items, size, start.hierarchy), size).lay_out_lake()
    )


def choose(
    context: RunContext, draft: Draft, start: Start, restarts: Sequence[Annealed], updated: CatalogResult | None
) -> CatalogResult:
    """Store the best restart's pages. They replace those that were just `updated` only for a clear gain."""
    from dlorg.report.plots import draw

    items, best = start.items, max(restarts, key=lambda annealed: annealed.effectiveness)
    layout = _labelled(context, draft, best.layout)
    chances: dict[str, Vectors] = {
        "Result": chances_of_finding(layout.pages, items),
        "Starting tree": chances_of_finding(fold(context, draft, start).pages, items),
    }
    result = CatalogResult(
        kind="fresh",
        effectiveness=float(chances["Result"].mean()),
        start_effectiveness=float(chances["Starting tree"].mean()),
        pages=len(layout.pages),
        tables_at_last_rebuild=len(items.ids),
        restarts=tuple(restart_row(a.restart.seed, a.effectiveness, a.moves, a.runtime_s) for a in restarts),
        plots=draw([annealed.trace for annealed in restarts], chances, "The chance of finding each table's page"),
    )
    if updated:
        kept = float(chances_of_finding(draft.pages.load(), items).mean())
        if result.effectiveness <= (1 + context.settings.optimizer.clear_gain) * kept:
            return updated.replace(effectiveness=kept, restarts=result.restarts, plots=result.plots)
    store(context, draft, layout, items)
    draft.retain("organization", [])
    return result


def restart_row(seed: int, effectiveness: float, moves: int, runtime_s: float) -> dict[str, float | int]:
    return {"seed": seed, "effectiveness": round(effectiveness, 4), "moves": moves, "seconds": round(runtime_s, 1)}


def store(context: RunContext, draft: Draft, layout: Layout, items: Items) -> None:
    with draft.transaction():
        replace_catalog(stored_catalog(draft), layout, items, context.settings.catalog, _rewording(context, draft))


def _labelled(context: RunContext, draft: Draft, layout: Layout) -> Layout:
    label_pages(layout.pages, list(layout.pages), draft.descriptions, context.settings.catalog.label_chars)
    return layout


def _rewording(context: RunContext, draft: Draft) -> Rewording | None:
    settings = context.settings
    labeller = load_labeller(settings.catalog, connect_llm(settings.llm, context.workspace.models))
    if labeller is None:
        return None
    return Rewording(labeller, lambda ids: draft.datasets.many(ids).values(), settings.catalog.label_chars)
