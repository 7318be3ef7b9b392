"""The pages on how the lake is doing."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from dlorg.lake.attention import Kind
from dlorg.web.api import status
from dlorg.web.rendering import render
from dlorg.web.visits import Offset, Viewer

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

SHOWN_OF_EACH_KIND, PAGE_SIZE = 10, 50


@router.get("/attention")
def attention(visit: Viewer, kind: Kind | None = None, offset: Offset = 0) -> HTMLResponse:
    size, offset = (PAGE_SIZE, offset) if kind else (SHOWN_OF_EACH_KIND, 0)
    found = status.attention(visit, kind, size, offset)
    return render(visit.request, "status/attention.html", found=found, kind=kind, offset=offset, size=size)


@router.get("/changes")
def changes(visit: Viewer, offset: Offset = 0) -> HTMLResponse:
    found = status.changes(visit, PAGE_SIZE, offset)
    return render(visit.request, "status/changes.html", found=found, offset=offset, size=PAGE_SIZE)


@router.get("/sources")
def sources(visit: Viewer) -> HTMLResponse:
    return render(visit.request, "status/sources.html", sources=status.sources(visit))
