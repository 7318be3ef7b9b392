"""People's names for catalog pages. A name belongs to a set of tables, since pages are made anew."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence

from dlorg.records.catalog import Catalog
from dlorg.records.people import PageName

MIN_OVERLAP = 1 / 3  # Jaccard; a page that split in halves keeps its name on one of them


def read_page_names(db: sqlite3.Connection) -> list[PageName]:
    datasets, unseen = defaultdict(set), defaultdict(set)
    for name_id, dataset_id, is_unseen in db.execute("SELECT name, dataset, unseen FROM page_tables"):
        datasets[name_id].add(dataset_id)
        if is_unseen:
            unseen[name_id].add(dataset_id)
    rows = db.execute("SELECT * FROM page_names ORDER BY id")
    return [PageName(key, page, name, frozenset(datasets[key]), frozenset(unseen[key])) for key, page, name in rows]


def add_page_name(
    db: sqlite3.Connection, page_id: str, name: str, dataset_ids: Collection[str], seen: Container[str]
) -> None:
    """`seen` holds the ids of the datasets that the name's author may see."""
    name_id = db.execute("INSERT INTO page_names VALUES (NULL, ?, ?)", (page_id, name)).lastrowid
    db.executemany("INSERT INTO page_tables VALUES (?, ?, ?)", [(name_id, key, key not in seen) for key in dataset_ids])


def remove_page_name(db: sqlite3.Connection, name: PageName) -> None:
    db.execute("DELETE FROM page_names WHERE id = ?", (name.id,))


def place_names(names: Sequence[PageName], catalog: Catalog, paths: Mapping[str, str]) -> list[tuple[str, PageName]]:
    """Pair each name with the page that best matches its tables. `paths` is by dataset id."""
    under = tables_under(catalog) if names else {}
    placed = []
    for name in names:
        tables = {paths[dataset_id] for dataset_id in name.datasets if dataset_id in paths} & under[catalog.root]
        matches = [
            (shared / (len(tables) + len(held) - shared), page_id == name.page, page_id)
            for page_id, held in under.items()
            if page_id != catalog.root and (shared := len(tables & held))
        ]
        overlap, same_page, page_id = max(matches, default=(0, False, ""))
        if overlap >= MIN_OVERLAP or same_page:
            placed.append((page_id, name))
    return placed


def with_names(catalog: Catalog, placed: Sequence[tuple[str, PageName]]) -> Catalog:
    """Where two names meet on a page, the newer one shows."""
    pages = catalog.pages
    return catalog.replace(
        pages=pages | {key: pages[key].replace(label=name.name) for key, name in placed if key in pages}
    )


def tables_under(catalog: Catalog) -> dict[str, frozenset[str]]:
    """The paths that live on each page or anywhere below it."""
    under: dict[str, frozenset[str]] = {}

    def collect(page_id: str) -> frozenset[str]:
        if page_id not in under:
            page = catalog.pages[page_id]
            under[page_id] = frozenset(page.own_tables).union(*map(collect, page.children))
        return under[page_id]

    collect(catalog.root)
    return under
