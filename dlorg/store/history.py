"""A run's life in the store: its draft, its publication, the way back to it, and its removal."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from dlorg.errors import DamagedError, DlorgError
from dlorg.records.datasets import source_label
from dlorg.records.runs import Request, Run
from dlorg.settings import Settings, load_settings
from dlorg.store.registry import Registry
from dlorg.store.snapshot import ENTRIES, Draft, Snapshot, run_number
from dlorg.store.workspace import Workspace

LISTED_RUNS = 1000


def record_run(registry: Registry, run: Run) -> None:
    with registry.write() as db:
        db.execute("INSERT OR IGNORE INTO runs VALUES (?, ?)", (run.id, run.model_dump_json()))
        db.execute("DELETE FROM runs WHERE id NOT IN (SELECT id FROM runs ORDER BY id DESC LIMIT ?)", (LISTED_RUNS,))


def list_runs(registry: Registry, last: int = LISTED_RUNS) -> list[Run]:
    """Return the last runs, oldest first."""
    with registry.read() as db:
        rows = db.execute("SELECT record FROM runs ORDER BY id DESC LIMIT ?", (last,)).fetchall()
    return [Run.model_validate_json(record) for (record,) in reversed(rows)]


def newest_id(workspace: Workspace) -> str:
    """Return the last run to have been published, even if it was rolled back."""
    with workspace.registry.read() as db:
        return max([db.execute("SELECT coalesce(max(id), '') FROM runs").fetchone()[0], *workspace.run_ids()])


def last_request(workspace: Workspace) -> Request | None:
    """Return what the published run was asked to do. The registry has it even when `derived/` is lost."""
    with suppress(DamagedError):
        if current := workspace.current():
            return current.run.request
    runs = list_runs(workspace.registry, 1) if workspace.registry.file.exists() else []
    return runs[0].request if runs else None


def refuse_inside_sources(workspace: Workspace, target: Path) -> None:
    """Refuse to write into the lake or a named folder, where the next run would offer the file to every viewer."""
    if not (request := last_request(workspace)):
        return
    found = [Settings()]
    with suppress(DlorgError):
        found += [load_settings(request.config)]  # it may name a folder that no run has read yet
    with suppress(DlorgError):
        found += [workspace.published().settings]
    for name, folder in (place for settings in found for place in settings.folders(request.lake).items()):
        if target.resolve().is_relative_to(folder):
            place = source_label(name)
            raise DlorgError(f"{target} is inside {place}, to which dlorg never writes; choose another place")


def begin_draft(workspace: Workspace, base: Snapshot | None, run_id: str = "") -> Draft:
    """Tidy up after a run that was killed, and start the next from `base`. The caller holds the lock."""
    workspace.clear_scratch()
    workspace.database.create()
    if current := workspace.current():
        record_run(workspace.registry, current.run)
    # The number makes ids sort by age, also when the clock is set back.
    run_id = run_id or f"{run_number(newest_id(workspace)) + 1:06d}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    workspace.database.branch(run_number(run_id), base.number if base else 0)
    return Draft(run_id, workspace.database, workspace.cache)


def publish_draft(workspace: Workspace, draft: Draft, keep: int) -> None:
    """Switch readers to a finished draft, and keep only the newest runs and the one that readers may still be on."""
    outgoing = workspace.current_id()
    workspace.database.publish(draft.number, draft.id)
    record_run(workspace.registry, draft.run)
    kept = {*workspace.run_ids()[-keep:], outgoing or draft.id}
    for name in workspace.database.keep_runs(list(map(run_number, kept)), ENTRIES):
        workspace.cache.discard(workspace.cache.root / name)


def sweep_cache(workspace: Workspace) -> None:
    """Delete the entries that no kept run needs, such as those of a killed run. It goes through the whole cache."""
    needed = workspace.database.query("SELECT key FROM links WHERE name = ?", [ENTRIES])
    workspace.cache.keep_only({name for (name,) in needed})


def roll_back(workspace: Workspace, run: str) -> Snapshot:
    """Publish a kept run again. The caller holds the lock."""
    snapshot = workspace.snapshot(run)
    workspace.database.publish(snapshot.number, snapshot.id)
    return snapshot
