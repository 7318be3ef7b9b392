"""Whether the published run is good enough for a CI job."""

from dlorg.feeds.lateness import late_feeds
from dlorg.store.snapshot import Snapshot


def objections(snapshot: Snapshot, *, with_warnings: bool) -> list[str]:
    """Count what stands against the run, restricted datasets included, such as "2 set aside"."""
    counts = {"set aside": snapshot.run.set_aside}
    if with_warnings:
        flagged = {*snapshot.flagged("set_aside"), *snapshot.flagged("has_warnings")}
        counts["failed a check"] = len(flagged) - snapshot.run.set_aside
        counts["late"] = len(late_feeds(snapshot))
        counts["out of reach"] = len(snapshot.run.outages)
    return [f"{count:,} {what}" for what, count in counts.items() if count]
