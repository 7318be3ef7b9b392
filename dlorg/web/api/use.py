"""All about one dataset, its rows, and SQL."""

from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import quote

import pyarrow as pa
from fastapi import APIRouter, Body, HTTPException, Query
from fastapi.responses import StreamingResponse

from dlorg.errors import NotFoundError
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.discovery import Joinable, Unionable
from dlorg.records.duplicates import Group, RowDuplicates
from dlorg.records.people import Claim
from dlorg.records.profiles import Check, TableProfile
from dlorg.records.tables import Column
from dlorg.store.curated import read_versions
from dlorg.store.uploads import read_uploads
from dlorg.web import originals
from dlorg.web.entries import Link, PageLink, trail_to
from dlorg.web.graph import Graph, draw_lineage
from dlorg.web.rows import Rows, as_csv, as_parquet, read_batches
from dlorg.web.visits import Viewer, Visit

router = APIRouter(tags=["use"])

MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "original": "application/octet-stream"}

MAX_SQL_CHARS = 50_000

Sql = Annotated[str, Body(embed=True, max_length=MAX_SQL_CHARS, examples=['SELECT * FROM "sales/2024.csv"'])]


class Relative(Link):
    difference: str  # from the lead
    roles: list[str]  # of "lead", "newest" and "fullest"
    confirmed: bool


class Detail(Link):
    trail: list[PageLink]
    format: str
    size: int
    modified: datetime
    rows: int
    status: Literal["ok", "quarantined"]
    reason: str
    stale: bool  # the newest version was set aside, and this is the last good one
    is_upload: bool
    awaits_run: bool  # it, or a new version of it, was uploaded since the last run
    has_rows: bool
    notes: Notes
    groups: dict[str, list[str]]
    columns: tuple[Column, ...]
    masked: list[str]  # columns
    profile: TableProfile | None
    checks: tuple[Check, ...]
    reading_notes: tuple[str, ...]
    caption: str
    duplicates: RowDuplicates | None
    family: list[Relative]
    is_no_copy: bool  # someone said so
    teams: list[list[str]]  # for each restriction that covers it
    original_refused: str  # why you cannot download the file itself


class JudgedGroup(Group):
    confirmed: bool | None


class Join(Joinable):
    other: Link
    confirmed: bool


class Union(Unionable):
    other: Link


class RejectedJoin(Record):
    column: str
    other: Link
    other_column: str


class Relations(Record):
    joinable: list[Join] = []
    unionable: list[Union] = []
    rejected: list[RejectedJoin] = []


class VersionReply(Record):
    size: int
    rows: int
    modified: datetime
    uploaded_by: str = ""
    download: int | None = None  # of an upload: the `version` to ask for


@router.get("/datasets/{dataset_id}")
def detail(visit: Viewer, dataset_id: str) -> Detail:
    """Notes, groups, column profiles, quality results and family."""
    view, dataset = visit.view, visit.dataset(dataset_id)
    path, restrictions = dataset.path, view.curation.restrictions
    upload = next((upload for upload in view.curation.uploads if upload.path == dataset.source), None)
    return Detail(
        **dict(Link.to(view, path)),
        **dataset.model_dump(include={"size", "modified", "status", "reason", "stale"}),
        trail=trail_to(view, path),
        format=dataset.table.format,
        rows=dataset.rows,
        is_upload=upload is not None,
        awaits_run=upload is not None and not view.loaded.has_published(upload),
        has_rows=dataset.usable and dataset.parquet is not None,
        notes=dataset.notes,
        groups={
            grouping: [name for name, paths in groups.items() if path in paths]
            for grouping, groups in view.groups.items()
            if grouping not in BUILT_IN_GROUPINGS
        },
        columns=dataset.columns,
        masked=sorted(view.masked_columns(path)),
        profile=dataset.profile,
        checks=dataset.checks,
        reading_notes=dataset.table.notes,
        caption=dataset.table.caption,
        duplicates=dataset.duplicates,
        family=_relatives(visit, dataset),
        is_no_copy=dataset_id in view.curation.not_copies,
        teams=[sorted(restrictions.teams[place]) for place in sorted(restrictions.covering(path))],
        original_refused=originals.refusal(view, dataset, dataset.checksum),
    )


@router.get("/datasets/{dataset_id}/rows")
def preview(visit: Viewer, dataset_id: str, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> Rows:
    """The first rows."""
    dataset = visit.view.readable(visit.path(dataset_id))
    with closing(_batches(visit, dataset, limit)) as batches:
        batch = next(batches)
    return Rows.of(batch, truncated=dataset.rows > len(batch))


@router.get("/datasets/{dataset_id}/duplicates")
def duplicates(
    visit: Viewer,
    dataset_id: str,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: Annotated[int, Query(ge=0, le=10**12)] = 0,
) -> list[JudgedGroup]:
    """Groups of duplicate rows."""
    groups = visit.view.duplicates(visit.path(dataset_id), limit, offset)
    return [JudgedGroup(**dict(group), confirmed=confirmed) for group, confirmed in groups]


@router.get("/datasets/{dataset_id}/related")
def related(visit: Viewer, dataset_id: str, k: Annotated[int, Query(ge=1, le=50)] = 10) -> Relations:
    """Tables to join or stack it with, and the SQL."""
    view, path = visit.view, visit.path(dataset_id)
    found, verdicts = view.related(path, k), view.curation.verdicts
    return Relations(
        joinable=[
            Join(**dict(join), other=Link.to(view, join.path), confirmed=view.join_claim(path, join) in verdicts)
            for join in found.joinable
        ],
        unionable=[Union(**dict(union), other=Link.to(view, union.path)) for union in found.unionable],
        rejected=[
            RejectedJoin(column=claim.item, other=Link.to(view, view.paths[claim.other]), other_column=claim.other_item)
            for claim, confirmed in verdicts.items()
            if (claim.kind, claim.dataset, confirmed) == ("join", dataset_id, False) and claim.other in view.paths
        ],
    )


@router.get("/datasets/{dataset_id}/lineage")
def lineage(visit: Viewer, dataset_id: str) -> Graph:
    """The processes and datasets upstream and downstream of it."""
    return draw_lineage(visit.view, visit.dataset(dataset_id).id)


@router.get("/datasets/{dataset_id}/versions")
def versions(visit: Viewer, dataset_id: str) -> list[VersionReply]:
    """Newest first. Old versions of uploads can be downloaded; those of the lake's own files are not kept."""
    dataset, registry = visit.dataset(dataset_id), visit.site.workspace.registry
    with registry.read() as db:
        uploads = read_uploads(db, dataset.source)
    return [
        VersionReply(
            size=upload.size,
            rows=sum(table.rows for table in upload.tables if table.part == dataset.table.part),
            modified=upload.at,
            uploaded_by=upload.user,
            download=None if originals.refusal(visit.view, dataset, upload.checksum) else upload.id,
        )
        for upload in reversed(uploads)
    ] or [VersionReply(**dict(version)) for version in read_versions(registry, dataset_id)]


@router.get("/datasets/{dataset_id}/download", response_class=StreamingResponse)
def download(
    visit: Viewer, dataset_id: str, format: Literal["csv", "parquet", "original"] = "csv", version: int | None = None
) -> StreamingResponse:
    """The table as dlorg read it, or the file as it was saved. CSV is made safe for spreadsheets; Parquet is exact."""
    dataset = visit.dataset(dataset_id)
    source = PurePosixPath(dataset.source)
    if format == "original":
        name, content = source.name, _original(visit, dataset, version)
    else:
        name = f"{' '.join(filter(None, (source.stem, dataset.table.part)))}.{format}"
        content = (as_csv if format == "csv" else as_parquet)(_batches(visit, visit.view.readable(dataset.path)))
    visit.log("download", f"{dataset.path} as {format}")
    return attachment(content, name, format)


@router.post("/sql")
def sql(visit: Viewer, query: Sql) -> Rows:
    """Run one DuckDB SELECT. Tables are named by their paths in double quotes."""
    return Rows.of(*_query(visit, query))


@router.post("/sql.csv", response_class=StreamingResponse)
def sql_csv(visit: Viewer, query: Sql) -> StreamingResponse:
    """The same, as CSV. A result that the row limit would cut short is refused."""
    table, truncated = _query(visit, query)
    if truncated:
        raise HTTPException(400, f"the result has more than {len(table):,} rows; add a LIMIT, or download the tables")
    batches = table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
    return attachment(as_csv(batches), "query.csv", "csv")


def attachment(content: Iterator[bytes], name: str, kind: str) -> StreamingResponse:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return StreamingResponse(content, media_type=MEDIA_TYPES[kind], headers=headers)


def _query(visit: Visit, query: str) -> tuple[pa.Table, bool]:
    """The log gets the tables and not the text, which may quote personal values."""
    visit.log("query", ", ".join(dataset.path for dataset in visit.view.named_in(query)))
    return visit.site.sandbox.run(visit.view, query)


def _batches(visit: Visit, dataset: Dataset, size: int | None = None) -> Generator[pa.RecordBatch, None, None]:
    assert dataset.parquet
    return read_batches(dataset.parquet, visit.view.masked_columns(dataset.path), size)


def _original(visit: Visit, dataset: Dataset, version: int | None) -> Iterator[bytes]:
    checksum = dataset.checksum
    if version is not None:
        with visit.site.workspace.registry.read() as db:
            checksum = {upload.id: upload.checksum for upload in read_uploads(db, dataset.source)}.get(version, "")
        if not checksum:
            raise NotFoundError(f"{dataset.source} has no version {version}")
    if reason := originals.refusal(visit.view, dataset, checksum):
        raise HTTPException(403, f"the file itself cannot be downloaded: {reason}")
    return originals.read_original(visit.view, dataset, checksum)


def _relatives(visit: Visit, dataset: Dataset) -> list[Relative]:
    if not (family := dataset.family):
        return []
    links = [Link.to(visit.view, member.path) for member in family.members]
    return [
        Relative(
            **dict(link),
            difference=member.difference,
            roles=[role for role in ("lead", "newest", "fullest") if getattr(family, role) == member.path],
            confirmed=Claim("copy", link.id, "", link.id) in visit.view.curation.verdicts,
        )
        for link, member in zip(links, family.members, strict=True)
    ]
