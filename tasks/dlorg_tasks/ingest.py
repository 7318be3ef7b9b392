"""List the sources, read what has changed, and tell which dataset each table is."""

from dlorg.pipeline import arrivals, copying, planning, reading
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.handover import take_listing
from dlorg.pipeline.item_reader import Reader
from dlorg.pipeline.listing import Listing, settle
from dlorg.pipeline.outages import outages_of
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.reading import ReadItems
from dlorg.store.registry import Registry
from dlorg.store.snapshot import Draft
from dlorg_tasks.base import log, side_by_side, step


@step("List the lake")
def list_lake(context: RunContext) -> Listing:
    listing = take_listing(context) or planning.list_lake(context)
    found = settle(listing, context.sources, context.settings.watch.settle_s)
    counts = len(found.items), len(found.changed), len(found.gone), len(found.moving)
    log().info("%d files: %d new or changed, %d gone, %d still being written", *counts)
    for outage in outages_of(found, context.previous):
        log().warning("Warning: %s", outage)
    return found


@step("Plan the run")
def plan_run(context: RunContext, listing: Listing) -> Plan:
    return planning.plan_run(context, listing)


@step("Copy from databases")
def copy_databases(context: RunContext, plan: Plan, reader: Reader) -> Plan:
    copied = copying.copy_databases(context, plan, reader)
    for outage in outages_of(copied.listing, context.previous):
        if outage.source not in plan.listing.outages:
            log().warning("Warning: %s", outage)
    return copied


@step("Read files")
def read_files(plan: Plan, reader: Reader) -> ReadItems:
    return reading.read_items(plan, reader, side_by_side("Read batch"))


@step("Identify datasets")
def identify_datasets(draft: Draft, items: ReadItems, registry: Registry) -> Arrivals:
    return arrivals.identify_datasets(draft, items, registry)
