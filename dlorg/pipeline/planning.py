"""Decide whether a run has anything to do, and how much of the lake it goes through."""

import secrets
from dataclasses import dataclass

from dlorg.errors import DamagedError
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.listing import Listing, list_sources
from dlorg.records.expectations import SUITE_EDITS, SuiteEdits
from dlorg.store.history import begin_draft, newest_id
from dlorg.store.snapshot import ENTRIES, Draft, Snapshot

RETRY = "retry"  # the kind of the records that name the items which failed through a passing fault
PASSED_OVER = "passed over"  # those that name the items which were out of reach when every item was due
ACCEPTED = "accepted"  # those that have the checksums of the accepted versions, by dataset id
SAMPLED_ENTRIES = 1_000  # of the cache, checked for damage at each look


@dataclass(frozen=True)
class Plan:
    draft: Draft
    base: Snapshot | None  # the run that the draft starts from
    listing: Listing
    due: tuple[str, ...]  # the items to go through
    is_whole: bool  # `due` is every item
    rebuild: bool  # files that are shared between datasets are made anew


def list_lake(context: RunContext) -> Listing:
    return list_sources(context.request.lake, context.sources, context.previous)


def differs(context: RunContext, listing: Listing, snapshot: Snapshot | None) -> bool:
    """Return whether a settled item, an outage, a setting or a note is not as it was for that snapshot."""
    if snapshot is None or snapshot.run.recipe != context.recipe:
        return True
    listing = listing if snapshot is context.previous else listing.against(snapshot)
    outages = {outage.source for outage in snapshot.run.outages}
    return bool(listing.settled or listing.gone) or outages != set(listing.outages)


def has_news(context: RunContext, listing: Listing) -> bool:
    """Return whether there is something to publish, whatever comes of the items that are tried again."""
    return context.wants_search or differs(context, listing, context.previous) or needs_repair(context)


def has_work(context: RunContext, listing: Listing) -> bool:
    return has_news(context, listing) or has_leftovers(context)


def has_leftovers(context: RunContext) -> bool:
    """Return whether the published run left files to be tried again, or tables for the model to title."""
    if to_retry(context.previous):
        return True
    if not context.settings.llm.url:
        return False
    from dlorg.pipeline.model_titles import titles_are_due

    return titles_are_due(context)


def to_retry(snapshot: Snapshot | None) -> list[str]:
    return list(snapshot.records(RETRY, str)) if snapshot else []


def needs_repair(context: RunContext) -> bool:
    """Return whether damage was reported, or is found in a sample of the cache, which is all of a small one."""
    workspace, snapshot = context.workspace, context.previous
    try:
        if snapshot and workspace.database.is_ready() and not workspace.recheck_note.exists():
            names = [*snapshot.shared_entries(), *_sample_entries(snapshot)]
            if all(workspace.cache.is_intact(workspace.cache.root / name) for name in names):
                return False
    except DamagedError:
        return True
    workspace.request_recheck()
    return True


def _sample_entries(snapshot: Snapshot) -> set[str]:
    """An entry's name is its step and a digest, so those that follow a random digest are a random sample."""
    entries, names = snapshot.lookup(ENTRIES), set[str]()
    if len(first := entries.keys_from("", SAMPLED_ENTRIES + 1)) <= SAMPLED_ENTRIES:
        return set(first)
    steps = ("duplicates", "profile", "read", "sketch")
    for step in steps:
        names.update(entries.keys_from(f"{step}-{secrets.token_hex(4)}", SAMPLED_ENTRIES // len(steps)))
    return names


def plan_run(context: RunContext, listing: Listing) -> Plan:
    """Start the run's draft. The caller holds the workspace's lock."""
    workspace, base = context.workspace, _base(context, listing)
    is_whole = (
        base is None
        or context.request.mode == "fresh"
        or needs_repair(context)
        or base.id != newest_id(workspace)  # after a rollback, the registry is ahead of the snapshot
        or base.value("settings digest", str) != context.settings_digest
    )
    workspace.request_recheck()  # it stays if this run is killed
    draft = begin_draft(workspace, base)
    accepted = draft.records(ACCEPTED, str).assign(context.accepted)
    edited = draft.records(SUITE_EDITS, SuiteEdits).assign(context.curation.suite_edits)
    again = [*to_retry(base), *(summary.source for summary in draft.summaries.many([*accepted, *edited]).values())]
    again = [path for path in again if path in listing.items or path in listing.kept]
    again += [path for path in draft.records(PASSED_OVER, str) if path in listing.items]
    kept = sorted(listing.kept) if base else []
    due = [*listing.items, *kept] if is_whole else sorted({*listing.changed, *again})
    cache = workspace.cache
    rebuild = base is None or not all(cache.is_intact(cache.root / name) for name in base.shared_entries())
    return Plan(draft, base, listing, tuple(due), is_whole, rebuild)


def _base(context: RunContext, listing: Listing) -> Snapshot | None:
    """Return the published run, unless it is damaged or of another lake. The old lake in a new place is no other."""
    previous = context.previous
    try:
        if not previous or not context.workspace.database.is_ready():
            return None
    except DamagedError:
        return None
    is_other = previous.run.request.lake != context.request.lake and 2 * len(listing.gone) > len(previous.stamps)
    return None if is_other and not listing.kept else previous
