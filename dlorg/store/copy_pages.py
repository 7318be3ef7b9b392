"""Pages for copies. A run catalogs only each family's lead, since which member leads depends on who is reading."""

import math
from collections.abc import Iterable, Sequence

from dlorg.records.catalog import Catalog, Page
from dlorg.records.datasets import Dataset, Summary

LABEL = "Copies and versions"


def with_copies(catalog: Catalog, datasets: Iterable[Dataset | Summary], page_size: int) -> Catalog:
    """The copies of a page's tables share one entry of it. A cross-listed table makes room, or else a lead does."""
    copies: dict[str, list[str]] = {}
    for dataset in datasets:
        if dataset.family and dataset.family.lead != dataset.path:
            copies.setdefault(dataset.family.lead, []).append(dataset.path)
    pages = dict(catalog.pages)
    for page_id, page in catalog.pages.items() if copies else ():
        if leads := [path for path in page.own_tables if path in copies]:
            paths = [path for lead in leads for path in copies[lead]]
            if len(page.children) + len(page.tables) >= page_size:
                leaving = (page.cross_listed or leads)[-1]
                paths = [leaving, *paths] if leaving in leads else paths
                page = page.replace(
                    tables=tuple(path for path in page.tables if path != leaving), cross_listed=page.cross_listed[:-1]
                )
            pages[page_id] = page.replace(children=(*page.children, f"{page_id}-copies"))
            pages |= _pages(f"{page_id}-copies", LABEL, paths, page_size)
    return catalog.replace(pages=pages)


def _pages(page_id: str, label: str, paths: Sequence[str], page_size: int) -> dict[str, Page]:
    if len(paths) <= page_size:
        return {page_id: Page(label=label, tables=tuple(paths), of_copies=True)}
    step = max(page_size, math.ceil(len(paths) / page_size))
    children, below = [], dict[str, Page]()
    for number, first in enumerate(range(0, len(paths), step), 1):
        children.append(f"{page_id}-{number}")
        below |= _pages(children[-1], f"{LABEL} (part {number})", paths[first : first + step], page_size)
    return {page_id: Page(label=label, children=tuple(children), of_copies=True), **below}
