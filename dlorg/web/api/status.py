"""How the lake is doing: what needs attention, what has changed, and the state of its sources."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from dlorg.lake.attention import Fault, Kind, SourceState
from dlorg.records.base import Record
from dlorg.report.advice import explain_unreadable, is_unreadable
from dlorg.web.entries import Link
from dlorg.web.visits import Offset, Viewer, Visit

router = APIRouter(tags=["status"])

Limit = Annotated[int, Query(ge=0, le=200)]


class FaultEntry(Link):
    messages: list[str]
    in_use: str  # which of its rows readers get meanwhile
    next_step: str
    tab: Literal["changes", "quality"]  # of the dataset's page, on which to take that step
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
    accept = "accept it" if may_edit else "ask an editor to accept it"
    is_set_aside = dataset.status != "ok" and kind != "late"
    tab: Literal["changes", "quality"] = "changes"
    in_use = "The last good version is in use" if dataset.stale else "None of its rows is in use"
    if kind == "late":
        in_use, step = "", "Ask its supplier for the delivery" + ", or say that the feed has ended" * may_edit
    elif kind == "warnings":
        in_use, step = "", f"Have the data corrected or, if it is right, {accept}"
    elif not is_set_aside:
        in_use, step = "The other partitions are in use", f"Have the partition sent again or, if it is right, {accept}"
    elif is_unreadable(dataset):
        step, tab = explain_unreadable(dataset)[1], "quality"
    else:
        step = f"Have it sent again or, if the change is meant, {accept}"
    return FaultEntry(
        **dict(Link.to(dataset)),
        messages=fault.messages,
        in_use=in_use,
        next_step=step,
        tab=tab,
        late_checksum=dataset.checksum if kind == "late" and may_edit else "",
        owner=dataset.notes.owner,
        collection=Link.to(visit.view.dataset(fault.collection_id)) if fault.collection_id else None,
    )
