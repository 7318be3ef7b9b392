"""What the kept runs changed, as one reader may know it."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from dlorg.lake.loaded import LoadedSnapshot
from dlorg.pipeline.changes import differences, kind_of_change

if TYPE_CHECKING:
    from dlorg.lake.views import Scope


class Change(NamedTuple):
    at: datetime  # when the run was published
    kind: str  # added, changed, moved, removed, set_aside or repaired
    id: str


def recent_changes(scope: "Scope") -> list[Change]:
    """List the changes to datasets that the reader may see, newest first. The oldest kept run has none."""
    view, loaded, _ = scope
    changes = loaded.recent_changes.get(None, lambda: _compare_kept_runs(loaded))
    return [change for change in changes if view.known_path(change.id)]


def _compare_kept_runs(loaded: LoadedSnapshot) -> list[Change]:
    """Follow each run to the one that it began from, which passes over those that were rolled back."""
    changes, new, kept = [], loaded.snapshot, loaded.workspace.run_ids()
    while (base := new.value("base", str)) in kept:
        old, found = loaded.workspace.snapshot(base), []
        for key, before, after in differences(old, new):
            is_moved = before and after and before.path != after.path
            if (summary := after or before) and (kind := kind_of_change(before, after) or "moved" * bool(is_moved)):
                found.append((summary.path, Change(new.run.published, kind, key)))
        changes += [change for _, change in sorted(found)]
        new = old
    return changes
