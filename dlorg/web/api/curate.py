"""Notes, verdicts, groupings, processes and uploads."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, StringConstraints

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.lake.view import View
from dlorg.records.base import Record
from dlorg.records.people import Name, Process
from dlorg.web.entries import Link
from dlorg.web.visits import Editor, Viewer

router = APIRouter(tags=["curate"])
upload_router = APIRouter(tags=["curate"])  # its bodies may be larger

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)]
Verdict = Annotated[bool | None, Body(embed=True, description="true confirms, false rejects, null takes it back")]


class NotesEdit(Record):
    """Fields that are left out stay as they are."""

    model_config = ConfigDict(extra="forbid")

    title: Line = ""
    description: Text = ""
    category: Line = ""
    owner: Line = ""
    tags: tuple[Name, ...] = Field((), max_length=50)
    columns: dict[str, Text] = {}  # descriptions, by column name
    groups: dict[Name, tuple[Name, ...]] = {}  # by grouping


class GroupingReply(Record):
    name: str
    description: str
    built_in: bool
    groups: dict[str, int]  # datasets in each


class ProcessReply(Record):
    id: int
    description: str
    script: str  # empty too where it could show you what is masked or hidden
    user: str
    at: datetime
    inputs: list[Link]
    outputs: list[Link]


@router.patch("/datasets/{dataset_id}", status_code=204)
def describe(visit: Editor, dataset_id: str, edit: NotesEdit) -> None:
    """Change a dataset's notes and groups."""
    path = visit.view.path_of(dataset_id)
    if fields := edit.model_dump(exclude_unset=True, exclude={"groups"}):
        visit.access.edit.describe(path, **fields)
    if edit.groups:
        visit.access.edit.set_groups(path, edit.groups)


@router.put("/pages/{page_id}/name", status_code=204)
def rename_page(visit: Editor, page_id: str, name: Annotated[str, Body(embed=True, max_length=100)]) -> None:
    """An empty name brings back the generated label."""
    visit.access.edit.rename_page(page_id, name)


@router.put("/datasets/{dataset_id}/verdicts/join", status_code=204)
def judge_join(
    visit: Editor,
    dataset_id: str,
    column: Annotated[str, Body()],
    other_id: Annotated[str, Body()],
    other_column: Annotated[str, Body()],
    confirmed: Verdict = None,
) -> None:
    """Confirm or reject a join, in both directions."""
    visit.access.edit.judge_join(
        visit.view.path_of(dataset_id), column, visit.view.path_of(other_id), other_column, confirmed
    )


@router.put("/datasets/{dataset_id}/verdicts/rows", status_code=204)
def judge_rows(
    visit: Editor, dataset_id: str, key: Annotated[str, Body(max_length=100)], confirmed: Verdict = None
) -> None:
    """Confirm or reject a group of duplicate rows."""
    visit.access.edit.judge_rows(visit.view.path_of(dataset_id), key, confirmed)


@router.put("/datasets/{dataset_id}/verdicts/copy", status_code=204)
def judge_copy(visit: Editor, dataset_id: str, confirmed: Verdict = None) -> None:
    """Confirm or reject that the dataset is a copy of its family's lead."""
    visit.access.edit.judge_copy(visit.view.path_of(dataset_id), confirmed)


@router.get("/groupings")
def groupings(visit: Viewer) -> list[GroupingReply]:
    return [
        GroupingReply(
            name=name,
            description=visit.view.grouping_description(name),
            built_in=name in BUILT_IN_GROUPINGS,
            groups={group: len(paths) for group, paths in groups.items()},
        )
        for name, groups in visit.view.groups.items()
    ]


@router.post("/groupings", status_code=204)
def add_grouping(
    visit: Editor,
    name: Annotated[Name, Body()],
    groups: Annotated[tuple[Name, ...], Body()] = (),
    description: Annotated[Line, Body()] = "",
) -> None:
    """Create a grouping, or add groups to one."""
    visit.access.edit.add_grouping(name, groups, description)


@router.delete("/groupings", status_code=204)
def remove_grouping(visit: Editor, name: str, group: str | None = None) -> None:
    """Remove a grouping, or only one of its groups."""
    visit.access.edit.remove_grouping(name, group)


@router.post("/groupings/members", status_code=204)
def group(
    visit: Editor,
    grouping: Annotated[Name, Body()],
    group: Annotated[Name, Body()],
    paths: Annotated[tuple[str, ...], Body()] = (),
) -> None:
    """Add datasets to a group."""
    if not paths:
        raise DlorgError("no dataset is chosen; tick at least one")
    visit.access.edit.group(paths, grouping, group)


@router.get("/processes")
def processes(visit: Viewer) -> list[ProcessReply]:
    """Newest first."""
    return [_process_reply(visit.view, found) for found in reversed(visit.view.processes.values())]


@router.get("/processes/{process_id}")
def process(visit: Viewer, process_id: int) -> ProcessReply:
    if process_id not in visit.view.processes:
        raise NotFoundError(f"there is no process {process_id}")
    return _process_reply(visit.view, visit.view.processes[process_id])


@router.post("/processes", status_code=201)
def record_process(
    visit: Editor,
    description: Annotated[Text, Body()],
    outputs: Annotated[tuple[str, ...], Body(description="Paths")] = (),
    inputs: Annotated[tuple[str, ...], Body(description="Paths")] = (),
    script: Annotated[str, Body()] = "",
) -> dict[Literal["id"], int]:
    return {"id": visit.access.edit.record_process(description, inputs, outputs, script)}


@router.delete("/processes/{process_id}", status_code=204)
def remove_process(visit: Editor, process_id: int) -> None:
    visit.access.edit.remove_process(process_id)


RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


@upload_router.post("/uploads", status_code=201, openapi_extra=RAW_BODY)
async def upload(
    request: Request,
    visit: Editor,
    name: Annotated[str, Query(description="The file's name, with its extension")],
    new_version: Annotated[bool, Query(description="Otherwise a name that is taken gets a number")] = False,
    teams: Annotated[tuple[Name, ...], Query(description="Restrict it to these teams of yours")] = (),
    derived_from: Annotated[tuple[str, ...], Query(description="Paths whose restrictions it shall share")] = (),
) -> list[Link]:
    """Add the request's body as a file, and start a reorganization. Returns its datasets: one for each sheet."""
    edit = await run_in_threadpool(lambda: visit.access.edit)
    with edit.draft() as draft:
        with draft.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        paths = await run_in_threadpool(
            edit.upload, draft, name or " ", new_version=new_version, teams=teams, derived_from=derived_from
        )
    view = await run_in_threadpool(lambda: visit.access.renewed().view)
    return [Link.to(view.table(path)) for path in paths if path in view.ids]


@router.delete("/uploads/{dataset_id}", status_code=204)
def retire_upload(visit: Editor, dataset_id: str) -> None:
    """Take an upload out of the catalog. Its files and notes are kept."""
    visit.access.edit.retire(visit.view.path_of(dataset_id))


def _process_reply(view: View, found: Process) -> ProcessReply:
    def link(key: str) -> Link:
        if key in view.paths:
            return Link.to(view.dataset(key))
        return Link(id=key, path=view.known_path(key), title=f"{view.known_path(key)} (removed)")

    return ProcessReply(**dict(found) | {"inputs": map(link, found.inputs), "outputs": map(link, found.outputs)})
