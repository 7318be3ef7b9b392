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
    listed = (plan.listing.items[path] for path in due - plan.listing.kept if path.startswith(start))
    if not is_smaller and not any(map(is_needed, listed)):
        return plan
    outages = dict(plan.listing.outages)
    try:
        found, busy = database.copy(is_needed)
    except ServerError as error:
        found, busy, outages[name] = [], set(), outage_reason(error)
    items = {path: item for path, item in plan.listing.items.items() if not path.startswith(start)}
    items |= {start + item.path: item for item in found}
    return _replanned(context, plan, items, outages, {start + path for path in busy})


def _replanned(
    context: RunContext, plan: Plan, items: Mapping[str, Item], outages: Mapping[str, str], busy: set[str]
) -> Plan:
    listing = Listing(MappingProxyType(items), MappingProxyType(outages), moving=plan.listing.moving | busy)
    listing = listing.against(context.previous)
    require_something(listing)
    present = {*items, *(listing.kept if plan.base else ())}
    due = present if plan.is_whole else present.intersection([*plan.due, *listing.changed])
    return replace(plan, listing=listing, due=tuple(sorted(due)))
