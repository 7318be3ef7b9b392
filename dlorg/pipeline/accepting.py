"""Publish a version that was accepted, though its table has changed again since.

The newer version would be judged against the old normal, and set aside like the one that was accepted. So a table in
use would never catch up.
"""

from types import MappingProxyType

from dlorg.pipeline.context import RunContext
from dlorg.pipeline.listing import Listing
from dlorg.pipeline.planning import ACCEPTED, needs_repair


def listing_for_accepted(context: RunContext, listing: Listing) -> Listing | None:
    """Return a listing that keeps every item as it was last read, if that has to be published first."""
    previous, request = context.previous, context.request
    if not previous or not context.accepted or not listing.changed or previous.run.request.lake != request.lake:
        return None
    applied, changed = previous.records(ACCEPTED, str).load(), set(listing.changed)
    new = [key for key, checksum in context.accepted.items() if applied.get(key) != checksum]
    if not new or request.mode == "fresh" or needs_repair(context):  # neither trusts what was read earlier
        return None
    for key, summary in previous.summaries.stream(new):
        if summary.source in changed and previous.readings[summary.source].checksum == context.accepted[key]:
            return Listing(MappingProxyType({}), listing.outages, kept=frozenset(previous.stamps))
    return None
