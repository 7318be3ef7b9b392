"""What needs attention in a lake, as one reader may know it. It costs the datasets that have a fault, not the lake."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from dlorg.feeds.lateness import late_feeds
from dlorg.feeds.wording import listed
from dlorg.records.base import Record
from dlorg.records.datasets import LAKE, UPLOADS, Dataset
from dlorg.records.profiles import Check
from dlorg.report.advice import MISSING, explain_unreadable, is_unreadable, split_failures
from dlorg.store.identity import accepted_versions
from dlorg.store.snapshot import Snapshot

if TYPE_CHECKING:
    from dlorg.lake.views import Scope

Kind = Literal["set-aside", "held-out", "late", "warnings"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # the gravest first


class Fault(NamedTuple):
    """One kind of fault of one dataset."""

    dataset: Dataset
    messages: list[str]
    collection_id: str  # of which it is, or would be, a member; empty if none


class SourceState(Record):
    name: str
    kind: str
    datasets: int
    is_out_of_reach: bool = False
    refreshed: datetime | None = None  # None if it has never been read
    reason: str = ""  # why it is out of reach. It may name a host or a user, so only administrators get it


class Flagged(NamedTuple):
    """The datasets of a run that have a fault, whoever may see them."""

    failures: dict[str, list[Check]]  # by id, in the order of the paths
    set_aside: dict[str, list[str]]  # by id, the collections whose paths it fits


class Attention:
    def __init__(self, scope: "Scope") -> None:
        self._view, self._loaded, _ = scope
        self._snapshot = self._loaded.snapshot

    @cached_property
    def ids(self) -> dict[Kind, list[str]]:
        """The ids of the datasets that have each kind of fault, by path."""
        return self._view.faults.get(None, self._sort_faults) | {"late": list(self._late)}

    def fault(self, kind: Kind, dataset_id: str) -> Fault:
        """Describe a fault that `ids` lists."""
        dataset = self._view.dataset(dataset_id)
        held, warned = split_failures(dataset)
        if kind == "late":
            messages = [self._late[dataset_id].message]
        elif is_unreadable(dataset):
            messages = [explain_unreadable(dataset)[0]]
        elif kind == "warnings":
            messages = [check.message for check in warned]
        else:  # a table that is set aside is not listed for its warnings, but a gap before it concerns the whole feed
            gaps = [check for check in warned if check.rule == MISSING and dataset.status != "ok"]
            messages = [check.message for check in (*held, *gaps)]
        return Fault(dataset, list(dict.fromkeys(messages)), self.collection_of(dataset_id))

    def is_newly_accepted(self, dataset: Dataset) -> bool:
        """Tell whether someone has accepted a dataset's newest version since the published run began."""
        if not (checksum := self._accepted.get(dataset.id)):
            return False
        from dlorg.pipeline.planning import ACCEPTED

        reading, applied = self._snapshot.readings.get(dataset.source), self._snapshot.records(ACCEPTED, str)
        return reading is not None and reading.checksum == checksum != applied.get(dataset.id)

    def lateness(self, dataset_id: str) -> str:
        """Say that the next delivery of a table or a collection is late, if it is."""
        return next((self._late[key].message for key in self._view.table_ids(dataset_id) if key in self._late), "")

    def collection_of(self, dataset_id: str) -> str:
        """Return the id of the collection that a table is in, or is held out of; empty if there is none."""
        if collection := self._view.collection_of(dataset_id):
            return collection.id
        return next(filter(self._view.collection, self._flagged.set_aside.get(dataset_id, ())), "")

    def held_out(self, collection_id: str) -> list[str]:
        """List the ids of the tables that are set aside, and would otherwise be in a collection."""
        fitting = (key for key, ids in self._flagged.set_aside.items() if collection_id in ids)
        return sorted((key for key in fitting if key in self._view.paths), key=self._view.path_of)

    def omission(self, dataset: Dataset) -> str:
        """Say which partitions or tables a dataset's rows lack because they are set aside, if any."""
        left_out = list(dataset.held_partitions)
        if dataset.members:  # a member with a last good version is in use
            left_out = [p for p in map(self._view.path_of, self.held_out(dataset.id)) if p not in dataset.members]
        verb = "was" if len(left_out) == 1 else "were"
        return f"{dataset.path} lacks the rows of {listed(left_out)}, which {verb} set aside" if left_out else ""

    def sources(self) -> list[SourceState]:
        """List the sources of which the reader may see a dataset. An administrator gets them all."""
        view, run, is_operator = self._view, self._snapshot.run, self._view.clearance.teams is None
        kinds = {name: source.kind for name, source in self._snapshot.settings.sources.items()} | {UPLOADS: "uploads"}
        counts = {name: len(view.groups["Folder"].get(f"/{name}", ())) for name in kinds}
        if run.request.lake:
            kinds, counts = {LAKE: "folder"} | kinds, {LAKE: len(view.ids) - sum(counts.values())} | counts
        outages = {outage.source: outage for outage in run.outages}
        return [
            SourceState(
                name=name,
                kind=kinds[name],
                datasets=count,
                is_out_of_reach=name in outages,
                refreshed=outages[name].since if name in outages else run.published,
                reason=outages[name].reason if name in outages and is_operator else "",
            )
            for name, count in counts.items()
            if count or (is_operator and name != UPLOADS)
        ]

    def _sort_faults(self) -> dict[Kind, list[str]]:
        found: dict[Kind, list[str]] = {kind: [] for kind in KINDS}
        for key, failures in self._flagged.failures.items():
            if key not in self._view.paths:
                continue
            if key in self._flagged.set_aside:
                found["held-out" if self.collection_of(key) else "set-aside"].append(key)
                continue
            shown = self._view.shown_checks(key, failures)
            holds = {check.action == "quarantine" and bool(check.member) for check in shown if not check.passed}
            found["held-out"] += [key] * (True in holds)
            found["warnings"] += [key] * (False in holds)
        return found

    @cached_property
    def _accepted(self) -> dict[str, str]:
        return accepted_versions(self._loaded.workspace.registry)

    @property
    def _flagged(self) -> Flagged:
        return self._loaded.flagged.get(None, lambda: _find_flagged(self._snapshot))

    @cached_property
    def _late(self) -> dict[str, Check]:
        """A feed becomes late while nothing changes, so this is worked out again each minute."""
        late = self._loaded.late_feeds.get(time.time() // 60, lambda: late_feeds(self._snapshot))
        paths = self._view.paths
        shown = (key for key, check in late.items() if key in paths and self._view.may_tell(check))
        return {key: late[key] for key in sorted(shown, key=paths.__getitem__)}


def _find_flagged(snapshot: Snapshot) -> Flagged:
    set_aside = snapshot.paths.many(snapshot.flagged("set_aside"))
    paths = snapshot.paths.many(snapshot.flagged("has_warnings")) | set_aside
    checks = snapshot.checks.stream(sorted(paths, key=paths.__getitem__))
    failures = {key: [check for check in found if not check.passed] for key, found in checks}
    return Flagged(failures, dict(_fitting_collections(snapshot, set_aside)) if set_aside else {})


def _fitting_collections(snapshot: Snapshot, paths: Mapping[str, str]) -> Iterable[tuple[str, list[str]]]:
    """Yield each id with those of the collections whose pattern its path fits, trying only those that begin alike."""
    from dlorg.discovery.collections.naming import differences

    by_start = defaultdict(list)
    for collection in snapshot.collections.values():
        by_start[collection.parts[0]].append(collection)
    for key, path in paths.items():
        candidates = (one for length in range(len(path)) for one in by_start.get(path[:length], ()))
        yield key, [collection.id for collection in candidates if differences(collection, path)]
