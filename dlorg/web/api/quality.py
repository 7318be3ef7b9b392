"""What changed in a dataset, and what is expected of it."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from dlorg.records.diffs import Diff
from dlorg.web.visits import Editor, Viewer

router = APIRouter(tags=["quality"])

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
