"""What changed in a dataset, and what is expected of it."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from dlorg.records.diffs import Diff
from dlorg.records.expectations import Suite
from dlorg.web.api.use import attachment
from dlorg.web.visits import Editor, Viewer

router = APIRouter(tags=["quality"])
suite_router = APIRouter(tags=["quality"])  # its bodies may be larger

MAX_SUITE_BYTES = 20_000_000  # an exported suite has the keys of the tables that it refers to

VersionNumber = Annotated[int | None, Query(ge=1, le=10**9, description="A `number` from `versions`")]


@router.get("/datasets/{dataset_id}/diff")
def diff(visit: Viewer, dataset_id: str, old: VersionNumber = None, new: VersionNumber = None) -> Diff:
    """What changed between two versions, by default the newest and the one before, and what depends on the dataset."""
    return visit.access.diff(dataset_id, old, new)


@router.post("/datasets/{dataset_id}/accept", status_code=204)
def accept(
    visit: Editor,
    dataset_id: str,
    checksum: Annotated[str, Body(embed=True, description="Of the version that you looked at")],
) -> None:
    """Declare the newest version the new normal. The next run publishes it."""
    visit.access.edit.accept(visit.view.path_of(dataset_id), checksum)


@router.get("/datasets/{dataset_id}/suite")
def suite(visit: Viewer, dataset_id: str) -> Suite:
    """What is expected of a table, in plain words, with the verdicts on its newest version."""
    return visit.access.suite(dataset_id)


@router.get("/datasets/{dataset_id}/suite.json", response_class=StreamingResponse)
def suite_json(visit: Viewer, dataset_id: str) -> StreamingResponse:
    """The suite as Great Expectations saves one."""
    return attachment(visit.access.download_suite(dataset_id, "json"), "original")


@router.get("/datasets/{dataset_id}/suite.parquet", response_class=StreamingResponse)
def suite_rows(visit: Viewer, dataset_id: str) -> StreamingResponse:
    """The rows that the suite's verdicts are about, for `pandas.read_parquet`."""
    return attachment(visit.access.download_suite(dataset_id, "parquet"), "parquet")


@suite_router.put(
    "/datasets/{dataset_id}/suite",
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}},
)
async def edit_suite(visit: Editor, dataset_id: str, request: Request) -> dict[str, list[str]]:
    """Take back an edited `suite.json`, which is the request's body. The next run applies it."""
    body = await request.body()
    remarks = await run_in_threadpool(lambda: visit.access.edit.edit_suite(visit.view.path_of(dataset_id), body))
    return {"remarks": remarks}


@router.delete("/datasets/{dataset_id}/suite", status_code=204)
def reset_suite(visit: Editor, dataset_id: str) -> None:
    """Drop all edits to the suite."""
    visit.access.edit.reset_suite(visit.view.path_of(dataset_id))
