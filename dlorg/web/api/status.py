"""How the lake is doing: what needs attention, what has changed, and the state of its sources."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from dlorg.lake.attention import Fault, Kind, SourceState
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset
from dlorg.report.advice import explain_unreadable, is_unreadable, is_worth_accepting, lasting_failures, way_to_end
from dlorg.web.entries import Link
from dlorg.web.visits import Offset, Viewer, Visit

router = APIRouter(tags=["status"])

Limit = Annotated[int, Query(ge=0, le=200)]
Tab = Literal["changes", "quality"]


class FaultEntry(Link):
    messages: list[str]
    columns: list[str]  # those that failed a check
    in_use: str  # which of its rows readers get meanwhile
    next_step: str
    tab: Tab  # of the dataset's page, on which to take that step
    late_checksum: str  # for editors: accepting this version of a late feed declares that the feed has ended
    owner: str
    collection: Link | None


class FaultList(Record):
    total: int
    datasets: list[FaultEntry]


class AttentionReply(Record):
    sources: list[SourceState]  # those out of reach
    faults: dict[Kind, FaultList]


class ChangeEntry(Link):
    at: datetime
    change: str
    is_present: bool  # it is in the catalog now


class ChangeList(Record):
    total: int
    changes: list[ChangeEntry]


@router.get("/attention")
def attention(visit: Viewer, kind: Kind | None = None, limit: Limit = 20, offset: Offset = 0) -> AttentionReply:
    """Sources out of reach, and the datasets that are set aside, held out of a collection, late or warned of."""
    found = visit.access.attention
    return AttentionReply(
        sources=[source for source in found.sources() if source.is_out_of_reach],
        faults={
            one: FaultList(
                total=len(ids),
                datasets=[fault_entry(visit, one, found.fault(one, key)) for key in ids[offset : offset + limit]],
            )
            for one, ids in found.ids.items()
            if kind in (None, one)
        },
    )


@router.get("/changes")
def changes(visit: Viewer, limit: Limit = 50, offset: Offset = 0) -> ChangeList:
    """What the kept runs added, changed, moved, removed, set aside or repaired, newest first."""
    view, found = visit.view, visit.access.recent_changes()
    entries = []
    for at, kind, key in found[offset : offset + limit]:
        path, is_present = view.known_path(key) or "", key in view.paths
        title = view.dataset(key).title if is_present else path
        entries.append(ChangeEntry(id=key, path=path, title=title, at=at, change=kind, is_present=is_present))
    return ChangeList(total=len(found), changes=entries)


@router.get("/sources")
def sources(visit: Viewer) -> list[SourceState]:
    """The sources of which you may see a dataset."""
    return visit.access.attention.sources()


def fault_entry(visit: Visit, kind: Kind, fault: Fault) -> FaultEntry:
    dataset, may_edit = fault.dataset, visit.access.user.may("editor")
    step, tab = _next_step(visit, kind, dataset)
    return FaultEntry(
        **dict(Link.to(dataset)),
        messages=fault.messages,
        columns=list(dict.fromkeys(check.column for check in dataset.checks if check.column and not check.passed)),
        in_use="" if kind in ("late", "warnings") else _in_use(dataset),
        next_step=step,
        tab=tab,
        late_checksum=dataset.checksum if kind == "late" and may_edit else "",
        owner=dataset.notes.owner,
        collection=Link.to(visit.view.dataset(fault.collection_id)) if fault.collection_id else None,
    )


def _in_use(dataset: Dataset) -> str:
    if dataset.status == "ok":
        return "The other partitions are in use"
    return "The last good version is in use" if dataset.stale else "None of its rows is in use"


def _next_step(visit: Visit, kind: Kind, dataset: Dataset) -> tuple[str, Tab]:
    may_edit = visit.access.user.may("editor")
    accept = "accept it" if may_edit else "ask an editor to accept it"
    if kind == "late":
        return "Ask its supplier for the delivery" + ", or say that the feed has ended" * may_edit, "changes"
    if is_unreadable(dataset):
        return explain_unreadable(dataset)[1], "quality"
    if kind == "warnings" and not is_worth_accepting(dataset):
        way = way_to_end(lasting_failures(dataset)[0])
        return f"Have the data corrected. If it is right, whoever looks after it can {way}", "quality"
    if visit.access.attention.is_newly_accepted(dataset):
        return "Wait for the next run, since this version has been accepted", "changes"
    if kind == "warnings":
        return f"Have the data corrected or, if it is right, {accept}", "changes"
    if dataset.status == "ok":
        return f"Have the partition sent again or, if it is right, {accept}", "changes"
    return f"Have it sent again or, if the change is meant, {accept}", "changes"
