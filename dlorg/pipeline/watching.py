"""Whether it is time for a run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dlorg.errors import DlorgError
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.listing import Listing, list_sources, settle
from dlorg.pipeline.outages import outages_of
from dlorg.pipeline.planning import differs, has_leftovers, needs_repair
from dlorg.pipeline.turns import is_busy
from dlorg.sources.load import Sources
from dlorg.store.history import newest_id
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

# A file that never stops growing, or a copy that takes hours, holds back the settled files no longer than this.
PATIENCE_S = 20
# The same state of the lake is not announced again while its run may be starting, nor soon after that run failed.
STARTING_S = 30
RETRY_FAILED_AFTER_S = 600
FILE_EVENTS = "file-events"  # the lock that is held while a change that the system reported is dealt with


class Verdict(NamedTuple):
    due: bool
    why: str


def look(context: RunContext, insist: bool = False, wait: bool = True) -> Verdict:
    """Say whether the lake, the settings or people's work have changed so that a run is due.

    A run that somebody made with other options stands until the next change, unless `insist` is given.
    Without `wait`, files count as settled, and it is left to the run to wait for them.
    """
    workspace = context.workspace
    workspace.create()
    if is_busy(workspace):
        return Verdict(False, "A run is under way; the next check sees what it missed")
    sources = Sources(context.request.lake, workspace, context.settings, is_check=True)
    listing = list_sources(context.request.lake, sources, context.previous)
    if wait:
        listing = settle(listing, sources, context.settings.watch.settle_s)
    current = context.previous
    # After a rollback the lake is compared with the newest run too, so the rollback holds until the next change.
    newest_run = newest_id(workspace) if current else ""
    runs = [current, workspace.snapshot(newest_run)] if current and newest_run > current.id else [current]
    has_changed = all(_is_outdated(context, listing, run, insist) for run in runs)
    if not has_changed and not needs_repair(context) and not _retry_is_due(context):
        state = "Files are still being written" if listing.moving else "Nothing has changed"
        return Verdict(False, "; ".join([state, *map(str, outages_of(listing, current))]))
    settled = [listing.items[path] for path in listing.settled]
    if listing.moving and settled and all(abs(time.time() - item.modified) < PATIENCE_S for item in settled):
        return Verdict(False, "Files are still being written")
    if _is_held_off(workspace, seen := context.recipe + listing.digest):
        return Verdict(False, "A run for these changes is starting, or has just failed and will be tried again later")
    _hold_off(workspace, seen, STARTING_S)
    return Verdict(True, f"The lake has changed and settled; {len(settled):,} files are new or changed")


@contextmanager
def attempting(context: RunContext, listing: Listing) -> Iterator[None]:
    """Tell the check how a run went. One that is killed leaves no note, so the next check calls for another."""
    _note(context.workspace).unlink(missing_ok=True)
    seen = context.recipe + listing.digest
    try:
        yield
    except Exception:
        with suppress(OSError):  # the disk may be full
            _hold_off(context.workspace, seen, RETRY_FAILED_AFTER_S)
        raise


def _is_outdated(context: RunContext, listing: Listing, snapshot: Snapshot | None, insist: bool) -> bool:
    if not differs(context, listing, snapshot):
        return False
    if insist or snapshot is None:
        return True
    options = {name: getattr(snapshot.run.request, name) for name in ("config", "metadata", "embedder")}
    as_it_ran = context.request.replace(**options)
    try:
        return as_it_ran == context.request or differs(RunContext.open(as_it_ran), listing, snapshot)
    except (DlorgError, OSError):  # that run's settings or metadata file has gone
        return True


def _retry_is_due(context: RunContext) -> bool:
    """Return whether the last run left work to do, and the last attempt is long enough ago."""
    last_attempt = context.workspace.scratch.stat().st_mtime  # each run makes that folder anew
    return has_leftovers(context) and time.time() - last_attempt > RETRY_FAILED_AFTER_S


def _note(workspace: Workspace) -> Path:
    return workspace.derived / "HOLD"


def _hold_off(workspace: Workspace, seen: str, seconds: float) -> None:
    _note(workspace).write_text(f"{seen} {time.time() + seconds}")


def _is_held_off(workspace: Workspace, seen: str) -> bool:
    with suppress(FileNotFoundError, ValueError):  # none, or cut short
        noted, until = _note(workspace).read_text().split()
        return noted == seen and time.time() < float(until)
    return False
