"""The pages. Each shows what an API function returns; their forms send JSON to the API."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.rows import Rows
from dlorg.lake.view import View
from dlorg.records.datasets import Notes
from dlorg.records.filters import NO_FILTER, SearchFilter
from dlorg.records.people import ROLES
from dlorg.sql import quote
from dlorg.web.api import access, collections, curate, find, quality, status, use
from dlorg.web.entries import Entry, trail_to
from dlorg.web.rendering import render
from dlorg.web.visits import Administrator, Editor, Member, Offset, Viewer

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

PAGE_SIZE, GROUPS_SHOWN, COLUMNS_SHOWN = 25, 10, 120
HITS_SHOWN, GROUPS_LISTED, MEMBERS_SHOWN = 20, 300, 200
PREVIEW_ROWS, SQL_ROWS, CELLS_SHOWN = 50, 200, 5_000

Tab = Literal["members", "columns", "quality", "duplicates", "related", "lineage", "use"]


@router.get("/")
def home(visit: Viewer) -> HTMLResponse:
    view = visit.view
    return render(
        visit.request,
        "home.html",
        page=find.page(visit, view.catalog.root),
        datasets=len(view.ids),
        documents=len(view.groups["Status"].get("documentation", ())),
        rows=view.rows,
        attention=status.attention(visit, limit=0),
        published=view.published,
        pending=[Entry.of(view.dataset(key)) for key in view.pending],
    )


@router.get("/pages/{page_id}")
def catalog_page(visit: Viewer, page_id: str) -> HTMLResponse:
    return render(visit.request, "page.html", page=find.page(visit, page_id))


@router.get("/search")
def search(
    visit: Viewer,
    where: find.Where,
    q: str = "",
    filters: find.Filters = (),
    shape: find.Shape = "list",
    k: find.HitCount = HITS_SHOWN,
    offset: Offset = 0,
) -> HTMLResponse:
    view, q = visit.view, q.strip()
    given, problem = _parameters(where), ""
    try:
        view.matching(where)
    except DlorgError as error:  # it is shown above the form in which to correct it
        where, problem = NO_FILTER, str(error)
    entries = 0
    if q:
        within = find.members(view, filters, where)
        hits = view.search(q, find.MAX_HITS, find.members(view, filters), where, explained=k)
        counts = find.count_groups(view, frozenset(hit.path for hit in hits))
        found, listed, total = find.shaped(view, hits[:k], shape), [], len(view.ids if within is None else within)
    else:
        within = find.members(view, filters, where)
        hits, counts, found = [], find.count_groups(view, within), None
        total, paths = len(view.ids if within is None else within), _as_listed(view, within)
        listed, entries = [Entry.of(view.table(path)) for path in paths[offset : offset + PAGE_SIZE]], len(paths)
        counts["Folder"] = _next_folders(counts["Folder"], total)
    return render(
        visit.request,
        "search.html",
        state={"q": q, "in": filters, "shape": shape if shape != "list" else "", "k": k if k != HITS_SHOWN else 0}
        | given,
        where=given,
        problem=problem,
        found=found,
        listed=listed,
        total=total,
        entries=entries,
        counted_hits=len(hits),
        facets={grouping: Counter(groups).most_common(GROUPS_LISTED) for grouping, groups in counts.items() if groups},
        groupings=[grouping for grouping in curate.groupings(visit) if not grouping.built_in],
        offset=offset,
        size=PAGE_SIZE,
    )


def _as_listed(view: View, within: frozenset[str] | None) -> list[str]:
    """List paths as people look through them: a collection stands for its members, and documentation comes last."""
    whole = (item for item in view.catalog.members.items() if within is None or within.issuperset(item[1]))
    collections = {member: path for path, members in whole for member in members}
    documentation = view.groups["Status"].get("documentation", frozenset())
    paths = dict.fromkeys(collections.get(path, path) for path in view.ids if within is None or path in within)
    return sorted(paths, key=lambda path: path in documentation)


def _next_folders(counts: dict[str, int], total: int) -> dict[str, int]:
    """Keep the folders that hold all that is listed, and those one step below. Choosing one offers its own."""
    return {name: n for name, n in counts.items() if counts.get(name.rpartition("/")[0], total) == total}


@router.get("/graph")
def graph(
    visit: Viewer,
    where: find.Where,
    opened: find.Opened = (),
    q: str = "",
    filters: find.Filters = (),
    k: find.HitCount | None = None,
) -> HTMLResponse:
    view = visit.view
    if q and not opened:
        best = view.search(q, 1, find.members(view, filters), where)
        opened = tuple(page.id for hit in best for page in trail_to(view, hit.path)[1:])
    state = {"q": q, "in": filters, "k": k} | _parameters(where)
    return render(visit.request, "graph.html", q=q, state=state, opened=opened, has_llm=view.has_llm)


@router.get("/datasets/{dataset_id}")
def overview(visit: Viewer, dataset_id: str) -> HTMLResponse:
    dataset = use.detail(visit, dataset_id)
    rows = use.preview(visit, dataset_id, _fitting(PREVIEW_ROWS, len(dataset.columns))) if dataset.has_rows else None
    return _dataset_page(visit, dataset, "overview", rows=rows, text="" if rows else visit.access.text(dataset_id))


def _parameters(where: SearchFilter) -> dict[str, str]:
    """Return the fields of a filter that are set, as they stand in an address."""
    fields = where.model_dump(exclude_defaults=True)
    return {name: str(value).lower() if isinstance(value, bool) else value for name, value in fields.items()}


def _fitting(rows: int, columns: int) -> int:
    """A wide table shows fewer rows."""
    return min(rows, max(5, CELLS_SHOWN // max(columns, 1)))


@router.get("/datasets/{dataset_id}/edit")
def edit(visit: Editor, dataset_id: str) -> HTMLResponse:
    groupings = [grouping for grouping in curate.groupings(visit) if not grouping.built_in]
    return _dataset_page(visit, use.detail(visit, dataset_id), "edit", groupings=groupings)


@router.get("/datasets/{dataset_id}/changes")
def changes(
    visit: Viewer, dataset_id: str, old: quality.VersionNumber = None, new: quality.VersionNumber = None
) -> HTMLResponse:
    return _dataset_page(
        visit, use.detail(visit, dataset_id), "changes", diff=quality.diff(visit, dataset_id, old, new)
    )


@router.get("/datasets/{dataset_id}/{tab}")
def dataset_tab(visit: Viewer, dataset_id: str, tab: Tab, offset: Offset = 0, identical: bool = False) -> HTMLResponse:
    dataset = use.detail(visit, dataset_id)
    values: dict[str, object] = {}
    if (tab == "members") != bool(dataset.members) and tab not in ("columns", "related", "use"):
        raise NotFoundError("this dataset has no such tab")
    match tab:
        case "columns":
            values = {"offset": offset, "size": COLUMNS_SHOWN, "shared_origin": _shared_origin(dataset.notes)}
        case "members":
            members = collections.members(visit, dataset_id, MEMBERS_SHOWN, offset)
            held = (visit.access.attention.fault("held-out", link.id) for link in dataset.held_out)
            values = {"held_out": [status.fault_entry(visit, "held-out", fault) for fault in held]}
            values |= {"members": members, "offset": offset, "size": MEMBERS_SHOWN}
        case "quality":
            has_suite = dataset.columns and dataset.id not in visit.view.pending and dataset.profile
            values = {"suite": quality.suite(visit, dataset_id) if has_suite else None}
        case "duplicates":
            groups = use.duplicates(visit, dataset_id, GROUPS_SHOWN, offset, identical)
            values = {"groups": groups, "identical": identical, "offset": offset, "size": GROUPS_SHOWN}
        case "related":
            values = {"related": use.related(visit, dataset_id) if dataset.has_rows else use.Relations()}
        case "lineage":
            links = [p for p in curate.processes(visit) if any(end.id == dataset_id for end in p.inputs + p.outputs)]
            values = {"processes": links, "versions": use.versions(visit, dataset_id)}
        case "use":
            values = {"download": f"{visit.request.base_url}api/datasets/{dataset_id}/download?format=parquet"}
    return _dataset_page(visit, dataset, tab, **values)


def _shared_origin(notes: Notes) -> str:
    """If all columns' descriptions have one origin, return a name under which the notes keep it."""
    names = [name for name in notes.origins if name.startswith("columns/")]
    return names[0] if len({notes.origins[name] for name in names}) == 1 else ""


def _dataset_page(visit: Viewer, dataset: use.Detail, tab: str, **values: object) -> HTMLResponse:
    select = f"SELECT *\nFROM {quote(dataset.path)}\nLIMIT 100"
    names = {*(column.name for column in dataset.columns), *(check.column for check in dataset.checks if check.column)}
    return render(visit.request, f"dataset/{tab}.html", dataset=dataset, tab=tab, select=select, names=names, **values)


@router.get("/join")
def join(visit: Viewer, paths: use.TablePaths = ()) -> HTMLResponse:
    given, plan, problem = tuple(filter(None, map(str.strip, paths))), None, ""
    try:
        plan = use.join(visit, given) if len(given) > 1 else None
    except DlorgError as error:
        problem = str(error).removesuffix("; `dlorg tables` lists the paths")
    return render(visit.request, "join.html", paths=list(given), plan=plan, problem=problem)


@router.get("/sql")
def sql_form(visit: Viewer, query: str = "") -> HTMLResponse:
    """A link fills the form in, but only the reader runs it."""
    visit.site.gateway.prepare_sql()
    return _sql_page(visit, query, None, "")


@router.post("/sql")
def sql_result(visit: Viewer, query: Annotated[str, Form(max_length=use.MAX_SQL_CHARS)] = "") -> HTMLResponse:
    try:
        return _sql_page(visit, query, use.sql(visit, query), "")
    except DlorgError as error:
        return _sql_page(visit, query, None, str(error))


def _sql_page(visit: Viewer, query: str, rows: Rows | None, problem: str) -> HTMLResponse:
    shown = _fitting(SQL_ROWS, len(rows.columns)) if rows else 0
    values = {"query": query, "max_chars": use.MAX_SQL_CHARS, "rows": rows, "shown": shown, "problem": problem}
    return render(visit.request, "sql.html", **values)


@router.get("/groupings")
def groupings(visit: Viewer) -> HTMLResponse:
    found, total = curate.groupings(visit), len(visit.view.ids)
    return render(visit.request, "groupings.html", groupings=found, total=total, shown=GROUPS_LISTED)


@router.get("/processes")
def processes(visit: Viewer) -> HTMLResponse:
    return render(visit.request, "processes.html", processes=curate.processes(visit))


@router.get("/processes/new")
def new_process(visit: Editor, output: str = "") -> HTMLResponse:
    return render(visit.request, "new_process.html", output=output)


@router.get("/processes/{process_id}")
def process(visit: Viewer, process_id: int) -> HTMLResponse:
    return render(visit.request, "process.html", process=curate.process(visit, process_id))


@router.get("/upload")
def upload(visit: Editor) -> HTMLResponse:
    user = visit.access.user
    teams = visit.access.administration.teams() if user.may("administrator") else sorted(user.teams)
    return render(visit.request, "upload.html", teams=teams)


@router.get("/account")
def account(visit: Member) -> HTMLResponse:
    return render(visit.request, "account.html", tokens=access.tokens(visit))


@router.get("/admin")
def users(visit: Administrator) -> HTMLResponse:
    return render(visit.request, "admin/users.html", users=access.users(visit), roles=ROLES)


@router.get("/admin/restrictions")
def restrictions(visit: Administrator, path: str = "") -> HTMLResponse:
    return render(visit.request, "admin/restrictions.html", restrictions=access.restrictions(visit), path=path)


@router.get("/admin/audit")
def audit(visit: Administrator, before: access.RowId | None = None) -> HTMLResponse:
    return render(visit.request, "admin/audit.html", events=access.audit(visit, before=before))


@router.get("/api/docs")
def api_docs(request: Request) -> HTMLResponse:
    return render(request, "api.html")
