"""All about one dataset, its rows, and SQL."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Query
from fastapi.responses import StreamingResponse

from dlorg.lake.access import Download, Format
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.lake.joining import plan_join
from dlorg.lake.originals import VersionEntry
from dlorg.lake.rows import Rows
from dlorg.records.base import Record
from dlorg.records.coverage import Coverage
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.discovery import Joinable, Unionable
from dlorg.records.documentation import Declared, Dependency
from dlorg.records.duplicates import Group, RowDuplicates
from dlorg.records.profiles import Check, TableProfile
from dlorg.records.tables import Column
from dlorg.report.advice import is_worth_accepting
from dlorg.web.entries import Link, PageLink, trail_to
from dlorg.web.graph import Graph, draw_lineage
from dlorg.web.visits import Offset, Viewer, Visit

router = APIRouter(tags=["use"])

MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "original": "application/octet-stream"}

LINKS_LISTED = 100
MAX_SQL_CHARS = 50_000
MAX_NOTE_CHARS = 250  # encoded, they must fit the few kilobytes that a proxy allows for headers

TablePaths = Annotated[tuple[str, ...], Query(alias="table", description="A path; repeat it for each table")]
Sql = Annotated[str, Body(embed=True, max_length=MAX_SQL_CHARS, examples=['SELECT * FROM "sales/2024.csv"'])]


class Relative(Link):
    difference: str  # from the lead
    roles: list[str]  # of "lead", "newest" and "fullest"
    confirmed: bool


class Detail(Link):
    trail: list[PageLink]
    members: int  # where it is a collection
    collection: Link | None  # of which it is a member
    format: str
    size: int
    modified: datetime
    rows: int
    is_count_estimated: bool
    sample_rows: int | None  # where set, the table is large, and its preview and profile are those of a sample
    facts: dict[str, str]  # what its source says besides, by label
    partition_columns: tuple[str, ...]
    partitions: int
    lateness: str  # says that its next delivery is late
    held_out: list[Link]  # of a collection: the tables that would be members, but are set aside
    status: Literal["ok", "quarantined"]
    reason: str
    stale: bool  # the newest version was set aside, and this is the last good one
    origin: str  # the name of its source: "lake", "uploads", or one from the settings
    unrefreshed_since: datetime | None  # set while that source is out of reach
    is_upload: bool
    awaits_run: bool  # it, or a new version of it, was uploaded since the last run
    has_rows: bool
    notes: Notes
    declared: Declared
    dependencies: list[Dependency]  # in its dbt project
    is_descriptor: bool
    describes: list[Link]  # the first of the tables that it describes
    documentation: list[Link]  # the files that describe it
    coverage: Coverage
    groups: dict[str, list[str]]
    columns: tuple[Column, ...]
    masked: list[str]  # columns
    profile: TableProfile | None
    checks: tuple[Check, ...]
    is_worth_accepting: bool  # accepting its newest version would put rows into use, or end a warning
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


class JoinReply(Record):
    tables: list[Link]  # those asked for and those between them, in the order of the SQL
    sql: str
    multiplies_rows: bool


class Relations(Record):
    joinable: list[Join] = []
    unionable: list[Union] = []
    rejected: list[RejectedJoin] = []


@router.get("/datasets/{dataset_id}")
def detail(visit: Viewer, dataset_id: str) -> Detail:
    """Notes, groups, column profiles, quality results and family."""
    view, dataset = visit.view, visit.view.dataset(dataset_id)
    path, is_published = dataset.path, view.upload_is_published(dataset_id)
    collection = view.collection_of(dataset_id)
    attention = visit.access.attention
    held_out = attention.held_out(dataset_id) if dataset.members else []
    return Detail(
        **dict(Link.to(dataset)),
        **dataset.model_dump(include={"size", "modified", "status", "reason", "stale", "origin"}),
        unrefreshed_since=view.unrefreshed_since(dataset),
        trail=trail_to(view, path),
        members=len(dataset.members),
        collection=Link.to(view.dataset(collection.id)) if collection else None,
        format=dataset.table.format,
        rows=dataset.rows,
        **dataset.table.model_dump(include={"is_count_estimated", "sample_rows", "facts", "partition_columns"}),
        partitions=len(dataset.table.partitions),
        lateness=attention.lateness(dataset_id),
        held_out=[Link.to(view.dataset(key)) for key in held_out[:LINKS_LISTED]],
        is_upload=is_published is not None,
        awaits_run=is_published is False,
        has_rows=dataset.has_rows,
        notes=dataset.notes,
        declared=dataset.declared.replace(files=()),
        dependencies=view.dependencies(dataset_id),
        is_descriptor=dataset.is_descriptor,
        describes=[Link.to(view.table(path)) for path in view.described_by(dataset_id)[:LINKS_LISTED]],
        documentation=[Link.to(view.dataset(key)) for key in view.documentation(dataset_id)],
        coverage=dataset.coverage,
        groups={
            grouping: [name for name, paths in groups.items() if paths.issuperset(dataset.members or [path])]
            for grouping, groups in view.groups.items()
            if grouping not in BUILT_IN_GROUPINGS
        },
        columns=dataset.columns,
        masked=sorted(view.masked_columns(dataset_id)),
        profile=dataset.profile,
        checks=dataset.checks,
        is_worth_accepting=is_worth_accepting(dataset),
        reading_notes=dataset.table.notes,
        caption=dataset.table.caption,
        duplicates=dataset.duplicates,
        family=_relatives(visit, dataset),
        is_no_copy=view.copy_verdict(dataset_id) is False,
        teams=view.teams(dataset_id),
        original_refused=visit.access.original_refusal(dataset_id),
    )


@router.get("/datasets/{dataset_id}/rows")
def preview(visit: Viewer, dataset_id: str, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> Rows:
    """The first rows."""
    return visit.access.preview(dataset_id, limit)


@router.get("/datasets/{dataset_id}/duplicates")
def duplicates(
    visit: Viewer,
    dataset_id: str,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: Offset = 0,
    identical: bool = False,
) -> list[JudgedGroup]:
    """Groups of duplicate rows; with `identical`, the sets of identical rows, duplicates or not."""
    groups = visit.view.duplicates(dataset_id, limit, offset, identical=identical)
    return [JudgedGroup(**dict(group), confirmed=confirmed) for group, confirmed in groups]


@router.get("/datasets/{dataset_id}/related")
def related(visit: Viewer, dataset_id: str, k: Annotated[int, Query(ge=1, le=50)] = 10) -> Relations:
    """Tables to join or stack it with, and the SQL."""
    view = visit.view
    found = view.related(dataset_id, k)
    return Relations(
        joinable=[
            Join(
                **dict(join), other=Link.to(view.table(join.path)), confirmed=bool(view.join_verdict(dataset_id, join))
            )
            for join in found.joinable
        ],
        unionable=[Union(**dict(union), other=Link.to(view.table(union.path))) for union in found.unionable],
        rejected=[
            RejectedJoin(column=claim.item, other=Link.to(view.dataset(claim.other)), other_column=claim.other_item)
            for claim in view.rejected_joins(dataset_id)
        ],
    )


@router.get("/join")
def join(visit: Viewer, paths: TablePaths) -> JoinReply:
    """The best way to join several tables, with the tables in between."""
    plan = plan_join(visit.view, paths)
    tables = [Link.to(visit.view.table(path)) for path in plan.tables]
    return JoinReply(tables=tables, sql=plan.sql, multiplies_rows=plan.multiplies_rows)


@router.get("/datasets/{dataset_id}/lineage")
def lineage(visit: Viewer, dataset_id: str) -> Graph:
    """The processes and datasets upstream and downstream of it."""
    return draw_lineage(visit.view, visit.view.dataset(dataset_id).id)


@router.get("/datasets/{dataset_id}/versions")
def versions(visit: Viewer, dataset_id: str) -> list[VersionEntry]:
    """Newest first. Old versions of uploads can be downloaded; those of the lake's own files are not kept."""
    return visit.access.versions(dataset_id)


@router.get("/datasets/{dataset_id}/download", response_class=StreamingResponse)
def download(visit: Viewer, dataset_id: str, format: Format = "csv", version: int | None = None) -> StreamingResponse:
    """The table as dlorg read it, or the file as it was saved. CSV is made safe for spreadsheets; Parquet is exact.

    A `Dlorg-Note` header, percent-encoded, says where rows are masked or are those of the last good version.
    """
    return attachment(visit.access.download(dataset_id, format, version), format)


@router.post("/sql")
def sql(visit: Viewer, query: Sql) -> Rows:
    """Run one DuckDB SELECT. Tables are named by their paths in double quotes."""
    return visit.access.sql(query)


@router.post("/sql.csv", response_class=StreamingResponse)
def sql_csv(visit: Viewer, query: Sql) -> StreamingResponse:
    """The same, as CSV. A result that the row limit would cut short is refused."""
    return attachment(visit.access.sql_csv(query), "csv")


def attachment(download: Download, kind: Format) -> StreamingResponse:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"}
    if download.notes:
        headers["Dlorg-Note"] = quote(". ".join(download.notes)[:MAX_NOTE_CHARS], safe=" /:,;")
    return StreamingResponse(download.content, media_type=MEDIA_TYPES[kind], headers=headers)


def _relatives(visit: Visit, dataset: Dataset) -> list[Relative]:
    if not (family := dataset.family):
        return []
    links = [Link.to(visit.view.table(member.path)) for member in family.members]
    return [
        Relative(
            **dict(link),
            difference=member.difference,
            roles=[role for role in ("lead", "newest", "fullest") if getattr(family, role) == member.path],
            confirmed=bool(visit.view.copy_verdict(link.id)),
        )
        for link, member in zip(links, family.members, strict=True)
    ]
