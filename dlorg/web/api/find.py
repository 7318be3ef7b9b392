"""Browse, search and explore."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import chain, islice
from operator import and_
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query

from dlorg.errors import NotFoundError
from dlorg.lake.view import View
from dlorg.records.base import Record
from dlorg.records.catalog import Catalog
from dlorg.records.discovery import Hit
from dlorg.records.filters import NO_FILTER, Quality, SearchFilter
from dlorg.web.entries import Entry, PageLink, trail_to
from dlorg.web.graph import Graph, explain_relation, relate, unfold_catalog
from dlorg.web.visits import Offset, Viewer

router = APIRouter(tags=["find"])

GRAPH_HITS, MAX_HITS = 10, 100
PATHS_SUGGESTED = 30

Filters = Annotated[
    tuple[str, ...], Query(alias="in", description="`Grouping=group`, such as `Format=csv`; repeat it to intersect")
]
Opened = Annotated[tuple[str, ...], Query(alias="open", max_length=60, description="Ids of pages")]
HitCount = Annotated[int, Query(ge=1, le=MAX_HITS)]
Shape = Literal["list", "catalog", "arranged"]


def _described(field: str) -> Any:
    return Query(max_length=1_000, description=SearchFilter.model_fields[field].description)


def _read_filter(
    period: Annotated[str, _described("period")] = "",
    place: Annotated[str, _described("place")] = "",
    folder: Annotated[str, _described("folder")] = "",
    format: Annotated[str, _described("format")] = "",
    owner: Annotated[str, _described("owner")] = "",
    quality: Annotated[Literal["", Quality], _described("quality")] = "",
    personal: Annotated[Literal["", "true", "false"], _described("personal")] = "",
) -> SearchFilter:
    """A form sends its empty fields too."""
    texts = {"period": period, "place": place, "folder": folder, "format": format, "owner": owner}
    return SearchFilter(**texts, quality=quality or None, personal=personal == "true" if personal else None)


Where = Annotated[SearchFilter, Depends(_read_filter)]


class PageReply(PageLink):
    trail: list[PageLink]  # from the top down to its parent
    children: list[PageLink]
    tables: list[Entry]
    nearby: list[Entry]  # they live on other pages
    renamable: bool


class Result(Entry):
    score: float
    reasons: tuple[str, ...]
    matched: tuple[str, ...]  # columns


class HitBranch(Record):
    id: str
    label: str
    children: list["HitBranch"]
    hits: list[Result]


class SearchReply(Record):
    hits: list[Result]
    tree: HitBranch | None = None


class DatasetList(Record):
    total: int
    datasets: list[Entry]
    groups: dict[str, dict[str, int]]  # how many of the total are in each


@router.get("/pages/{page_id}")
def page(visit: Viewer, page_id: str) -> PageReply:
    """A page of the catalog. The top one is `root`."""
    view = visit.view
    if page_id not in view.under:
        raise NotFoundError("there is no such page; the catalog may have been reorganized since the link was made")
    found = view.catalog.pages[page_id]
    trail = trail_to(view, next(iter(view.under[page_id]), ""))
    return PageReply(
        **dict(PageLink.to(view, page_id)),
        trail=trail[: next((at for at, link in enumerate(trail) if link.id == page_id), 0)],
        children=[PageLink.to(view, child) for child in found.children],
        tables=[Entry.of(view.table(path)) for path in found.own_tables],
        nearby=[Entry.of(view.table(path)) for path in found.cross_listed],
        renamable=page_id != view.catalog.root and not found.of_copies,
    )


@router.get("/datasets")
def datasets(
    visit: Viewer,
    where: Where,
    filters: Filters = (),
    limit: Annotated[int, Query(ge=0, le=1000)] = 50,
    offset: Offset = 0,
) -> DatasetList:
    """The datasets in all of the given groups that meet the filters, by path."""
    view = visit.view
    paths = members(view, filters, where)
    listed = view.paths if paths is None else view.tables_at(paths)
    return DatasetList(
        total=len(listed),
        datasets=[Entry.of(view.dataset(key)) for key in islice(listed, offset, offset + limit)],
        groups=count_groups(view, paths),
    )


@router.get("/paths")
def complete_path(visit: Viewer, q: str = "", folders: bool = False) -> list[str]:
    """The first paths that contain a text."""
    places, text = (
        chain(visit.view.groups["Folder"] if folders else visit.view.catalog.members, visit.view.ids),
        q.casefold(),
    )
    return list(islice((path for path in places if text in path.casefold()), PATHS_SUGGESTED))


@router.get("/search")
def search(
    visit: Viewer,
    q: str,
    where: Where,
    filters: Filters = (),
    k: HitCount = 10,
    shape: Annotated[Shape, Query(description="Also give the hits within the catalog, or arranged anew")] = "list",
) -> SearchReply:
    """Find datasets by meaning, or by a file name, a column name or a cell's value."""
    return shaped(visit.view, visit.view.search(q, k, members(visit.view, filters), where), shape)


def shaped(view: View, hits: Sequence[Hit], shape: Shape) -> SearchReply:
    results = [_result(view, hit) for hit in hits]
    if shape == "list" or not hits:
        return SearchReply(hits=results)
    catalog, under = (view.arrange(hits), None) if shape == "arranged" else (view.catalog, view.under)
    homes = {result.path if under is None else view.listed_path(result.path): result for result in results}
    return SearchReply(hits=results, tree=_branch(catalog, under, catalog.root, homes))


@router.get("/graph")
def graph(
    visit: Viewer,
    where: Where,
    opened: Opened = (),
    q: str = "",
    filters: Filters = (),
    k: HitCount = GRAPH_HITS,
    edges: bool = True,
) -> Graph:
    """The catalog with these pages opened, the relations among what then shows, and where a search's hits lie."""
    hits = visit.view.search(q, k, members(visit.view, filters), where) if q else []
    clear = {visit.view.listed_path(hit.path) for hit in hits if hit.score >= hits[0].score / 2}
    nodes = unfold_catalog(visit.view, opened, clear)
    return Graph(nodes=nodes, edges=relate(visit.view, nodes) if edges else [])


@router.get("/relation")
def relation(visit: Viewer, first: str, second: str) -> str:
    """How two datasets, given by id, relate. An LLM words it, if one is configured."""
    return explain_relation(visit.view, first, second)


def members(view: View, filters: Sequence[str], where: SearchFilter = NO_FILTER) -> frozenset[str] | None:
    """Return the paths in all of the given groups that meet a filter, or None if nothing narrows them."""
    wanted = [text.partition("=") for text in filters]
    groups = [view.groups.get(name, {}).get(group, frozenset()) for name, _, group in wanted]
    if (meeting := view.matching(where)) is not None:
        groups.append(meeting)
    return reduce(and_, groups) if groups else None


def count_groups(view: View, paths: frozenset[str] | None) -> dict[str, dict[str, int]]:
    """Count, by grouping, how many of these paths, or of all, are in each group that has any."""
    return {
        grouping: {name: n for name, held in groups.items() if (n := len(held if paths is None else held & paths))}
        for grouping, groups in view.groups.items()
    }


def _result(view: View, hit: Hit) -> Result:
    return Result.of(view.table(hit.path), hit.columns, score=hit.score, reasons=hit.reasons, matched=hit.columns)


def _branch(
    catalog: Catalog, under: Mapping[str, frozenset[str]] | None, page_id: str, results: Mapping[str, Result]
) -> HitBranch:
    """Return the part of a catalog that leads to hits, best first. Without `under`, every page does."""
    page = catalog.pages[page_id]
    leading = [key for key in page.children if under is None or not under[key].isdisjoint(results)]
    children = [_branch(catalog, under, key, results) for key in leading]
    hits = sorted((results[path] for path in page.own_tables if path in results), key=lambda hit: -hit.score)
    return HitBranch(id=page_id, label=page.label, children=sorted(children, key=_best, reverse=True), hits=hits)


def _best(branch: HitBranch) -> float:
    return max([hit.score for hit in branch.hits] + [_best(child) for child in branch.children])
