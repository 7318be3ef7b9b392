"""Write the report of a published run, as of today's restrictions."""

from itertools import islice

from dlorg.discovery.catalog import show_catalog
from dlorg.documentation.screen import Screen
from dlorg.pipeline.changes import compare_runs
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import CatalogResult, Changes
from dlorg.report.content import RUNS_SHOWN, Report
from dlorg.report.render import write_report
from dlorg.store.copy_pages import with_copies
from dlorg.store.curated import Curation, with_page_names
from dlorg.store.history import list_runs, roll_back
from dlorg.store.namesakes import told_apart
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

COMPLETE_UP_TO = 800  # datasets; the report of a larger lake has a selection, so that an update stays quick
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
    found = snapshot.datasets.values() if is_complete else snapshot.datasets.many(_select(snapshot, changes)).values()
    shown = (told_apart(screen.dataset(d), snapshot, hidden) for d in found if d.id not in hidden)
    datasets = sorted(shown, key=lambda dataset: dataset.path)
    catalog = _catalog(workspace, snapshot, datasets, screen) if is_complete else None
    organizing = snapshot.value("catalog result", CatalogResult)
    assert organizing
    history = list_runs(workspace.registry, RUNS_SHOWN)
    report = Report(snapshot.run, datasets, is_complete, catalog, changes, organizing, history)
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


def _select(snapshot: Snapshot, changes: Changes) -> set[str]:
    paths = [path for kind in (changes.set_aside, changes.changed, changes.added) for path in islice(kind, SELECTED)]
    flagged = [key for flag in ("set_aside", "has_warnings") for key in snapshot.flagged(flag, SELECTED)]
    return {*flagged, *filter(None, map(snapshot.id_of, paths))}


def _catalog(workspace: Workspace, snapshot: Snapshot, shown: list[Dataset], screen: Screen) -> Catalog:
    if screen.hidden_ids:
        paths, settings = {dataset.id: dataset.path for dataset in shown}, snapshot.settings.catalog
        catalog = show_catalog(
            snapshot.pages, screen.descriptions(), paths, settings, restricted=True, doubted=screen.altered
        )
    else:
        catalog = with_page_names(workspace.registry, snapshot.catalog)
    return with_copies(catalog, shown, snapshot.settings.catalog.page_size)
