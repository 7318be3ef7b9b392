"""From stored pages, or from search hits, to the catalog that a reader sees."""

from collections.abc import Container, Mapping, Sequence
from types import MappingProxyType

from dlorg.discovery.catalog.describing import describe
from dlorg.discovery.catalog.dividing import Annealer
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labels import bottom_up, label_pages
from dlorg.discovery.catalog.paging import Pager
from dlorg.embed.base import Embedder
from dlorg.records.catalog import ROOT, ROOT_LABEL, Catalog, Description, StoredPage
from dlorg.records.datasets import Dataset
from dlorg.settings.catalog import CatalogSettings

HITS_ON_A_PAGE = 4  # fewer than in the catalog, or ten hits would stay one list


def show_catalog(
    pages: Mapping[str, StoredPage],
    descriptions: Mapping[str, Description],
    paths: Mapping[str, str],
    settings: CatalogSettings,
    *,
    restricted: bool,
    beside: Mapping[str, Sequence[str]] = MappingProxyType({}),
    doubted: Container[str] = (),
) -> Catalog:
    """Return the pages of the tables in `paths`, which is by dataset id, under their own ids.

    If `restricted` is set, no label owes a word to any other table. `beside` gives further tables to list where a
    table lives, whether or not that one is shown. `doubted` are tables whose descriptions have lost terms.
    """
    stored = dict(pages.items()) or {ROOT: StoredPage(label=ROOT_LABEL)}
    shown: dict[str, StoredPage] = {}
    bereft: set[str] = set()  # the pages that have a hidden table on or below them
    for page_id in bottom_up(stored):
        page = stored[page_id]
        if not bereft.isdisjoint(page.children) or not all(t in paths and t not in doubted for t in page.tables):
            bereft.add(page_id)
        tables = tuple(table for own in page.tables for table in (own, *beside.get(own, ())) if table in paths)
        children = tuple(child for child in page.children if child in shown)
        if tables or children or page_id == ROOT:
            may_tell = restricted and page.reworded and (page.outdated or page_id in bereft)
            shown[page_id] = page.replace(
                label="" if may_tell else page.label,
                children=children,
                tables=tables,
                cross_listed=tuple(table for table in page.cross_listed if table in paths),
                size=len(tables) + sum(shown[child].size for child in children),
            )
    if restricted:
        label_pages(shown, list(shown), descriptions, settings.label_chars, lambda t: t not in paths or t in doubted)
    return Catalog(root=ROOT, pages={page_id: shown[page_id].shown(paths) for page_id in reversed(shown)})


def arrange(datasets: Sequence[Dataset], embedder: Embedder, settings: CatalogSettings) -> Catalog:
    """Group search hits into labelled pages. Each is listed once, and within a page they keep their order."""
    descriptions = dict(zip((dataset.id for dataset in datasets), describe(datasets, embedder, settings), strict=True))
    items, page_size = Items.of(descriptions.items()), min(settings.page_size, max(HITS_ON_A_PAGE, len(datasets) // 3))
    pages = Pager(items, Annealer(items, page_size), page_size).lay_out_lake().pages
    label_pages(pages, list(pages), descriptions, settings.label_chars)
    paths = {dataset.id: dataset.path for dataset in datasets}
    return show_catalog(pages, descriptions, paths, settings, restricted=False)
