"""A collection's members, and splitting and joining collections."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from dlorg.lake.collections import Member
from dlorg.web.visits import Editor, Offset, Viewer

router = APIRouter(tags=["collections"])

Paths = Annotated[list[str], Body(embed=True, description="Of tables or collections")]


@router.get("/datasets/{dataset_id}/members")
def members(
    visit: Viewer,
    dataset_id: str,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Offset = 0,
) -> list[Member]:
    """The tables of a collection, by path. Any other dataset has none."""
    return visit.view.members(dataset_id)[offset : offset + limit]


@router.post("/collections/split", status_code=204)
def split(visit: Editor, paths: Paths) -> None:
    """Take tables out of their collection with the next run. Several become a collection of their own."""
    visit.access.edit.split_collection(paths)


@router.post("/collections/join", status_code=204)
def join(visit: Editor, paths: Paths) -> None:
    """Make one collection of these with the next run."""
    visit.access.edit.join_collections(paths)
