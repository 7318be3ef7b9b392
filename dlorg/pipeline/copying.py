"""Copy the tables that a run needs from each database, in one snapshot of it."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from dlorg.pipeline.context import RunContext
from dlorg.pipeline.item_reader import Reader
from dlorg.pipeline.listing import Listing, outage_reason, require_something
from dlorg.pipeline.planning import Plan
from dlorg.sources.base import Item, prefix
from dlorg.sources.databases.server import ServerError
from dlorg.sources.databases.source import Database


def copy_databases(context: RunContext, plan: Plan, reader: Reader) -> Plan:
    """Return the plan with each database as its snapshot shows it. One that fails halfway is an outage as a whole."""
    for name, settings in context.settings.sources.items():
        if settings.is_database and name not in plan.listing.outages:
            plan = _copy_database(context, plan, reader, name)
    return plan


def _copy_database(context: RunContext, plan: Plan, reader: Reader, name: str) -> Plan:
    database, start, due = context.sources[name], prefix(name), set(plan.due)
    assert isinstance(database, Database)

    def is_needed(item: Item) -> bool:
        known = plan.draft.readings.get(path := start + item.path)
        return not known or known.stamp != item.version or (path in due and not reader.is_current(known, item))

    is_smaller = any(path.startswith(start) for path in plan.listing.gone)
    if not is_smaller and not any(is_needed(plan.listing.items[path]) for path in due if path.startswith(start)):
        return plan
    outages, accepted = dict(plan.listing.outages), _just_accepted(context, plan, reader, start)
    try:
        found, busy = database.copy(lambda item: item.path not in accepted and is_needed(item))
    except ServerError as error:
        found, busy, outages[name] = [], set(), outage_reason(error)
    items = {path: item for path, item in plan.listing.items.items() if not path.startswith(start)}
    items |= {start + item.path: accepted.get(item.path, item) for item in found}
    return _replanned(context, plan, items, outages, {start + path for path in busy})


def _just_accepted(context: RunContext, plan: Plan, reader: Reader, start: str) -> dict[str, Item]:
    """Return the versions that people accepted since the last run. This run publishes them, and the next goes on.

    A table in use has changed again by now, and its newest version would be set aside like the one that they saw.
    """
    before = plan.base.records("accepted", str).load() if plan.base else {}
    found: dict[str, Item] = {}
    for key, summary in plan.draft.summaries.stream(k for k, one in context.accepted.items() if before.get(k) != one):
        known = plan.draft.readings.get(summary.source) if summary.source.startswith(start) else None
        if known and summary.set_aside and known.checksum == context.accepted[key]:
            item = Item(known.path.removeprefix(start), known.stamp, known.size, known.modified)
            found |= {item.path: item} if reader.is_current(known, item) else {}
    return found


def _replanned(
    context: RunContext, plan: Plan, items: Mapping[str, Item], outages: Mapping[str, str], busy: set[str]
) -> Plan:
    listing = Listing(MappingProxyType(items), MappingProxyType(outages), moving=plan.listing.moving | busy)
    listing = listing.against(context.previous)
    require_something(listing)
    present = {*items, *(listing.kept if plan.base else ())}
    due = present if plan.is_whole else present.intersection([*plan.due, *listing.changed])
    return replace(plan, listing=listing, due=tuple(sorted(due)))
