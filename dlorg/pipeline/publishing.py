"""Fill the run's snapshot, and make it the one that readers see."""

import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from dlorg.discovery.catalog import build_catalog, restrict_catalog
from dlorg.discovery.search import build_index
from dlorg.llm import prune_answers
from dlorg.optimizer.files import write_organization
from dlorg.pipeline.build import Build
from dlorg.pipeline.changes import compare
from dlorg.pipeline.embedding import open_embedder
from dlorg.pipeline.listing import Listing, stamp
from dlorg.pipeline.organizing import Embedding, Outcome, listed
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import Changes, Reading, Run
from dlorg.report.plots import draw
from dlorg.report.render import Report, write_report
from dlorg.store.copy_pages import with_copies
from dlorg.store.curated import restricted_ids, with_page_names
from dlorg.store.history import list_runs, record_run, remove_old_runs

UNUSED_DAYS = 30  # after which a cached vector or answer is dropped


class Results(NamedTuple):
    """Of a run's steps."""

    listing: Listing
    readings: Sequence[Reading]
    datasets: Sequence[Dataset]
    embedding: Embedding
    outcome: Outcome
    catalog: Catalog


def index(build: Build, datasets: Sequence[Dataset]) -> None:
    build.draft.index.mkdir()
    items = [(d, d.sketch_folder) for d in datasets if d.usable and d.sketch_folder]
    build_index(items, open_embedder(build, datasets), build.draft.index)


def fold(build: Build, datasets: Sequence[Dataset], embedding: Embedding, outcome: Outcome) -> Catalog:
    settings = build.settings.catalog
    if build.effort.method != "anneal":  # a baseline shows its own organization
        settings = settings.model_copy(update={"objective": "effectiveness"})
    return build_catalog(
        listed(datasets),
        embedding.topics,
        outcome.solution.organization,
        open_embedder(build, datasets),
        settings,
        _published_catalog(build, datasets),
        build.llm,
        refold=outcome.is_fresh,
    )


def _published_catalog(build: Build, datasets: Sequence[Dataset]) -> Catalog | None:
    """The published catalog in today's paths. A family's place passes to its new lead."""
    if not build.previous:
        return None
    now = {
        old.path: dataset.family.lead if dataset.family else dataset.path
        for dataset in datasets
        if (old := build.earlier.get(dataset.id))
    }
    catalog, pages, housed = build.previous.catalog, {}, set[str]()
    for page_id, page in catalog.pages.items():
        # A removed table keeps its entry, which tells that the page has changed, under a path that no file can have.
        paths = {path: now.get(path, f"//{path}") for path in page.tables}
        residents = dict.fromkeys(paths[path] for path in page.own_tables if paths[path] not in housed)
        guests = dict.fromkeys(paths[path] for path in page.cross_listed if paths[path] not in residents)
        housed.update(residents)
        pages[page_id] = page.replace(tables=(*residents, *guests), cross_listed=tuple(guests))
    return catalog.replace(pages=pages)


def publish(build: Build, results: Results) -> Report:
    _, readings, datasets, embedding, outcome, catalog = results
    workspace, draft = build.workspace, build.draft
    changes = _changes(build, datasets, catalog)
    run = _describe_run(build, changes, results)
    report = _shareable_report(build, run, changes, results)
    write_report(report, draft.report)
    embedding.topics.save(draft.topics)
    write_organization(draft.organization, outcome.solution.organization)
    draft.write(run, build.settings, catalog, datasets, readings)

    outgoing = workspace.current_id()
    workspace.publish(draft.folder)
    record_run(workspace.registry, run)
    remove_old_runs(workspace, build.settings.keep_runs, spare=outgoing)
    open_embedder(build, datasets).prune(UNUSED_DAYS)
    prune_answers(workspace.models, UNUSED_DAYS)
    return report


def _describe_run(build: Build, changes: Changes, results: Results) -> Run:
    listing, readings, datasets, embedding, outcome, catalog = results
    previous, stamps = build.previous, {reading.path: reading.stamp for reading in readings}
    start = outcome.start.effectiveness if outcome.start else previous.run.start_effectiveness if previous else 0.0
    return Run(
        id=build.draft.id,
        published=datetime.now(UTC),
        request=build.request.replace(effort=build.effort, mode="update"),
        recipe=build.recipe,
        embedder=embedding.topics.embedder,
        kind="fresh" if outcome.is_fresh else "update",
        founders=previous.run.founders if previous and not outcome.is_fresh else len(listed(datasets)),
        datasets=len(datasets),
        rows=sum(dataset.rows for dataset in datasets if dataset.usable),
        set_aside=sum(dataset.status != "ok" for dataset in datasets),
        waiting=sum(stamps.get(source.path) != stamp(source) for source in listing.sources),
        changes=str(changes),
        effectiveness=outcome.evaluation.effectiveness,
        start_effectiveness=start,
        pages=len(catalog.pages),
        runtime_s=time.time() - build.started,
    )


def _changes(build: Build, datasets: Sequence[Dataset], catalog: Catalog, hidden: Collection[str] = ()) -> Changes:
    earlier = [dataset.summary for dataset in build.earlier.values() if dataset.id not in hidden]
    return compare(earlier, build.previous.catalog if build.previous else None, [d.summary for d in datasets], catalog)


def _shareable_report(build: Build, run: Run, changes: Changes, results: Results) -> Report:
    """Reports and artifacts get passed around, so they leave out restricted datasets."""
    _, _, datasets, embedding, outcome, catalog = results
    registry = build.workspace.registry
    hidden = restricted_ids(registry, datasets) | restricted_ids(registry, list(build.earlier.values()))
    shown = [dataset for dataset in datasets if dataset.id not in hidden]
    if hidden:
        changes = _changes(build, shown, catalog, hidden)
        catalog = restrict_catalog(catalog, listed(shown), open_embedder(build, datasets))
    else:
        catalog = with_page_names(registry, catalog)
    catalog = with_copies(catalog, shown, build.settings.catalog.page_size)
    history = [*list_runs(registry), run]
    plots = draw(embedding.topics.problem, outcome.solution, outcome.evaluation, outcome.start)
    return Report(run, shown, catalog, changes, outcome.solution.restarts, history, plots)
