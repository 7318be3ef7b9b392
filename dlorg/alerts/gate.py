"""Whether the published run is good enough for a CI job."""

from dlorg.feeds.lateness import late_feeds
from dlorg.report.advice import split_failures
from dlorg.store.snapshot import Snapshot


def objections(snapshot: Snapshot, *, with_warnings: bool) -> list[str]:
    """Count what stands against the run, restricted datasets included, such as "2 set aside"."""
    set_aside, warned = set(snapshot.flagged("set_aside")), set(snapshot.flagged("has_warnings"))
    set_aside |= {key for key, d in snapshot.brief_datasets.stream(warned - set_aside) if split_failures(d)[0]}
    counts = {"set aside": len(set_aside)}
    if with_warnings:
        counts["failed a check"] = len(warned - set_aside)
        counts["late"] = len(late_feeds(snapshot))
        counts["out of reach"] = len(snapshot.run.outages)
    return [f"{count:,} {what}" for what, count in counts.items() if count]
