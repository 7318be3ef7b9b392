"""Write the report of a published run, as of today's restrictions."""

from itertools import islice

from dlorg.discovery.catalog import show_catalog
from dlorg.documentation.screen import Screen
from dlorg.feeds.lateness import late_feeds
from dlorg.pipeline.changes import compare_runs
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import CatalogResult, Changes
from dlorg.report.advice import split_failures
from dlorg.report.content import RUNS_SHOWN, Report
from dlorg.report.render import write_report
from dlorg.store.copy_pages import with_copies
from dlorg.store.curated import Curation, with_page_names
from dlorg.store.history import list_runs, roll_back
from dlorg.store.namesakes import told_apart
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

COMPLETE_UP_TO = 800  # datasets; the report of a larger lake has a selection, so that an update stays quick
MOST_LOOKED_AT = 5_000  # of the datasets that a run wrote, for new problems
SELECTED = 100  # datasets, for each reason to select one


def report_run(workspace: Workspace, snapshot: Snapshot) -> Report:
    """Replace the workspace's `report.html`, and return its content."""
    base_id = snapshot.value("base", str)
    base = workspace.snapshot(base_id) if base_id and base_id in workspace.run_ids() else None
    screen = _screen(workspace, snapshot)
    hidden = screen.hidden_ids
    is_comparable = base or not base_id
    changes = (
        compare_runs(base, snapshot, hidden | (_screen(workspace, base).hidden_ids if base else hidden))
        if is_comparable
        else Changes()
    )
    is_complete = snapshot.run.datasets <= COMPLETE_UP_TO
    late, touched = late_feeds(snapshot), snapshot.datasets.changed_since(base.number) if base else None
    selected = () if is_complete else {*_select(snapshot, changes, touched or set()), *islice(late, SELECTED)}
    found = snapshot.datasets.values() if is_complete else snapshot.datasets.many(selected).values()
    with_late = (d.replace(checks=(*d.checks, late[d.id])) if d.id in late else d for d in found)
    shown = (told_apart(screen.dataset(d), snapshot, hidden) for d in with_late if d.id not in hidden)
    datasets = sorted(shown, key=lambda dataset: dataset.path)
    catalog = _catalog(workspace, snapshot, datasets, screen) if is_complete else None
    organizing = snapshot.value("catalog result", CatalogResult)
    assert organizing
    history = list_runs(workspace.registry, RUNS_SHOWN)
    new = {dataset.path for dataset in datasets if touched is None or dataset.id in touched}
    listed_before = _listed(base, touched)
    report = Report(snapshot.run, datasets, is_complete, catalog, changes, organizing, history, new, listed_before)
    write_report(report, draft := workspace.scratch / workspace.report.name)
    draft.replace(workspace.report)
    return report


def restore_run(workspace: Workspace, run: str) -> str:
    """Publish a kept run again, with its report, and return its id."""
    workspace.snapshot(run)  # a mistake is told at once, without waiting for the lock
    with workspace.lock():
        snapshot = roll_back(workspace, run)
        report_run(workspace, snapshot)
    return snapshot.id


def _screen(workspace: Workspace, snapshot: Snapshot) -> Screen:
    """Return what hides all that somebody may not see."""
    curation = Curation(workspace.registry)
    return Screen(snapshot, curation.paths_of(curation.restrictions.hidden(frozenset(), snapshot), snapshot))


def _listed(before: Snapshot | None, touched: set[str] | None) -> set[str]:
    """Return the keys of the lists of problems that this run may have emptied."""
    if not before or not touched:
        return set()
    failing = [dataset for _, dataset in before.brief_datasets.stream(_troubled(before, touched))]
    keys = {"set-aside" for dataset in failing if dataset.status != "ok" or split_failures(dataset)[0]}
    return keys | {"quality-failures" for dataset in failing if not all(check.passed for check in dataset.checks)}


def _troubled(snapshot: Snapshot, ids: set[str]) -> list[str]:
    """Return some of these ids whose datasets have a problem."""
    summaries = snapshot.summaries.stream(islice(sorted(ids), MOST_LOOKED_AT))
    return list(islice((key for key, one in summaries if one.has_warnings or one.set_aside), SELECTED))


def _select(snapshot: Snapshot, changes: Changes, touched: set[str]) -> set[str]:
    paths = [path for kind in (changes.set_aside, changes.changed, changes.added) for path in islice(kind, SELECTED)]
    flagged = [key for flag in ("set_aside", "has_warnings") for key in snapshot.flagged(flag, SELECTED)]
    return {*flagged, *_troubled(snapshot, touched), *filter(None, map(snapshot.id_of, paths))}


def _catalog(workspace: Workspace, snapshot: Snapshot, shown: list[Dataset], screen: Screen) -> Catalog:
    if screen.hidden_ids:
        paths, settings = {dataset.id: dataset.path for dataset in shown}, snapshot.settings.catalog
        catalog = show_catalog(
            snapshot.pages, screen.descriptions(), paths, settings, restricted=True, doubted=screen.altered
        )
    else:
        catalog = with_page_names(workspace.registry, snapshot.catalog)
    return with_copies(catalog, shown, snapshot.settings.catalog.page_size)
