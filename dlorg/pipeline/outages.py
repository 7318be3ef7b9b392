"""Which sources are out of reach, and since when their datasets have not been refreshed."""

from dlorg.pipeline.listing import Listing
from dlorg.records.runs import Outage
from dlorg.store.snapshot import Snapshot


def outages_of(listing: Listing, previous: Snapshot | None, run_id: str = "") -> tuple[Outage, ...]:
    """Return the listing's outages. One that the previous run knew keeps its beginning."""
    known = {outage.source: outage for outage in previous.run.outages} if previous else {}
    with_datasets = set(map(listing.origin, listing.kept))
    return tuple(
        known[name].replace(reason=reason)
        if name in known
        else Outage(
            source=name,
            reason=reason,
            since=previous.run.published if previous and name in with_datasets else None,
            noticed=run_id,
        )
        for name, reason in listing.outages.items()
    )
