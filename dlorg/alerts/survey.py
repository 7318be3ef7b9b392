"""Find the problems of the published run."""

from collections.abc import Iterable

from dlorg.alerts.ledger import IN_PART, Kind, Ledger, Problem
from dlorg.feeds.lateness import late_feeds
from dlorg.records.datasets import LAKE, Dataset
from dlorg.records.profiles import Check
from dlorg.records.runs import Outage
from dlorg.report.advice import troubles
from dlorg.store.snapshot import Snapshot, run_number

SURVEYED = "surveyed run"  # a fact in the ledger
OF_A_VERSION: tuple[Kind, ...] = ("quarantined", "check-failed")


def survey(ledger: Ledger, snapshot: Snapshot) -> None:
    """Bring the ledger up to date with a run. After an update, only changed and flagged datasets are loaded."""
    if (seen := ledger.fact(SURVEYED)) != snapshot.id:
        flagged = {*snapshot.flagged("set_aside"), *snapshot.flagged("has_warnings")}
        if seen and snapshot.value("base", str) == seen:
            due = snapshot.datasets.changed_since(run_number(seen))
        else:
            due = flagged.union(*map(ledger.standing, OF_A_VERSION))
        for _, dataset in snapshot.brief_datasets.stream(sorted(due & flagged)):
            _record(ledger, dataset)
        for key in sorted(due - flagged) if seen else ():
            for kind in OF_A_VERSION:
                ledger.end(kind, key)
        ledger.replace_all("unreachable", map(_unreachable, snapshot.run.outages))
        ledger.set_fact(SURVEYED, snapshot.id)
    late = snapshot.paths.many(late_feeds(snapshot))
    ledger.replace_all("late", (Problem("late", key, frozenset(), path) for key, path in late.items()))


def _record(ledger: Ledger, dataset: Dataset) -> None:
    """A dataset that goes from a warning to a quarantine has not recovered, so its warning is left to stand."""
    found = {trouble.kind: trouble.checks for trouble in troubles(dataset)}
    if "quarantined" in found:
        causes = _causes(check for check in found["quarantined"] if check.action == "quarantine")
        detail = IN_PART if dataset.held_partitions else ""
        ledger.record(Problem("quarantined", dataset.id, causes or frozenset({"unreadable"}), dataset.path, detail))
    else:
        ledger.end("quarantined", dataset.id)
    if "check-failed" in found:
        ledger.record(Problem("check-failed", dataset.id, _causes(found["check-failed"]), dataset.path))
    elif "quarantined" not in found:
        ledger.end("check-failed", dataset.id)


def _causes(checks: Iterable[Check]) -> frozenset[str]:
    return frozenset(f"{check.rule} {column} {check.member}" for check in checks for column in check.columns)


def _unreachable(outage: Outage) -> Problem:
    path = "" if outage.source == LAKE else f"/{outage.source}"
    return Problem("unreachable", outage.source, frozenset(), path, str(outage))
