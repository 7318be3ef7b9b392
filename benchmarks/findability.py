"""A workspace's catalog beside its UPGMA start, for a scorer or a tree test, and how well updates keep it.

    dlorg run DATA/socrata/lake --workspace socrata
    python benchmarks/findability.py socrata --out pages [--score SCORER QUERIES] [--show 2] [--updates 50]

It writes `pages.json` and `pages-start.json`. SCORER is a program that takes a catalog and the queries.
"""

import argparse
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dlorg import Lake
from dlorg.cli.options import CATALOG_FIELDS
from dlorg.discovery.catalog import show_catalog
from dlorg.discovery.catalog.context import weigh_by_context
from dlorg.discovery.catalog.dividing import Annealer, Cutter
from dlorg.discovery.catalog.hierarchy import Hierarchy, problem_of
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labels import label_pages
from dlorg.discovery.catalog.paging import Pager
from dlorg.discovery.catalog.projects import group_projects
from dlorg.discovery.catalog.stored import StoredCatalog, replace_catalog
from dlorg.discovery.catalog.update import Update
from dlorg.optimizer.linkage import upgma
from dlorg.records.catalog import Catalog, Description
from dlorg.settings.catalog import CatalogSettings
from dlorg.store.copy_pages import with_copies


def make(descriptions: Mapping[str, Description], settings: CatalogSettings, *, anneal: bool) -> StoredCatalog:
    """Return a catalog of one restart, or of the start as it is, with the same projects, labels and cross-listing."""
    items = weigh_by_context(group_projects(Items.of(descriptions.items())))
    problem = problem_of(items)
    divider = (Annealer if anneal else Cutter)(items, settings.page_size, Hierarchy.of(upgma(problem), problem))
    layout = Pager(items, divider, settings.page_size).lay_out_lake()
    label_pages(layout.pages, list(layout.pages), descriptions, settings.label_chars)
    replace_catalog(stored := StoredCatalog(descriptions=dict(descriptions)), layout, items, settings)
    return stored


def listed_tables(lake: Lake) -> dict[str, Description]:
    snapshot, paths = lake.snapshot, lake.snapshot.paths.load()
    listed = sorted((table for page in snapshot.pages.values() for table in page.tables), key=paths.__getitem__)
    return snapshot.descriptions.many(listed)


def upgma_catalog(lake: Lake) -> Catalog:
    """Return the lake's catalog as it would be without annealing."""
    snapshot, settings = lake.snapshot, lake.snapshot.settings.catalog
    pages = make(listed_tables(lake), settings, anneal=False).pages
    start = show_catalog(pages, {}, snapshot.paths.load(), settings, restricted=False)
    return lake.catalog().replace(pages=with_copies(start, snapshot.summaries.values(), settings.page_size).pages)


def keep_up_to_date(descriptions: dict[str, Description], settings: CatalogSettings, updates: int) -> None:
    """Start with three quarters of the lake. Each update changes 1% of its tables: half leave, and half are new."""
    ring = np.random.default_rng(0).permutation(list(descriptions)).tolist()
    size = len(ring) * 3 // 4
    stored, step = make({key: descriptions[key] for key in ring[:size]}, settings, anneal=True), max(1, size // 200)
    stored.descriptions.update(descriptions)
    same_page, same_label = [], []

    def places() -> dict[str, tuple[str, str]]:
        return {table: (key, page.label) for key, page in stored.pages.items() for table in page.tables}

    for _ in range(updates):
        before = places()
        Update(stored, settings).apply(ring[size : size + step], ring[:step], {})
        ring, after = ring[step:] + ring[:step], places()
        same_page.append(np.mean([before[key][0] == after[key][0] for key in before.keys() & after.keys()]))
        same_label.append(np.mean([before[key] == after[key] for key in before.keys() & after.keys()]))
    for what, shares in (("page", same_page), ("page and its label", same_label)):
        print(f"tables that kept their {what}: {np.mean(shares):.1%} on average, {min(shares):.1%} at least")


def show(catalog: Catalog, page: str, levels: int, indent: str = "") -> None:
    for child in catalog.pages[page].children if levels else ():
        print(indent + catalog.pages[child].label)
        show(catalog, child, levels - 1, indent + "    ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--out", required=True)
    parser.add_argument("--score", nargs=2, metavar=("SCORER", "QUERIES"))
    parser.add_argument("--show", type=int, default=0, help="print this many levels of the catalog")
    parser.add_argument("--updates", type=int, default=0)
    options = parser.parse_args()

    lake = Lake(options.workspace)
    annealed = lake.catalog()
    show(annealed, annealed.root, options.show)
    for ending, catalog in (("", annealed), ("-start", upgma_catalog(lake))):
        file = Path(f"{options.out}{ending}.json")
        file.write_text(json.dumps(catalog.model_dump(include=CATALOG_FIELDS)), encoding="utf-8")
        if options.score:
            print(file.name, subprocess.check_output([options.score[0], file, options.score[1]], text=True), end="")
    if options.updates:
        keep_up_to_date(listed_tables(lake), lake.snapshot.settings.catalog, options.updates)


if __name__ == "__main__":
    main()
