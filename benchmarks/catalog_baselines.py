"""Set a catalog beside its UPGMA start, the lake's own folders, and its publishers' categories and tags.

Usage: python -m benchmarks.catalog_baselines WORKSPACE QUERIES CACHE [--metadata FILE]
QUERIES is a CSV of query,table, and FILE one of path,category,tags. The reader is the embedding model. It opens the
page whose label is closest to the query, and never goes back. On a page that lists a right table, it takes the closest
table, by its title and first columns. Only dlorg's pages and UPGMA's are limited to ten entries.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.comparing import lead
from benchmarks.findability import upgma_catalog
from benchmarks.indexes import cached_embedder, read_answers
from dlorg import Lake
from dlorg.embed.base import Embedder
from dlorg.embed.words import words
from dlorg.records.catalog import Catalog

COLUMNS_SHOWN = 6


@dataclass
class Folder:
    label: str = ""
    children: list["Folder"] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)

    def labels(self) -> list[str]:
        return [label for child in self.children for label in (child.label, *child.labels())]


def from_catalog(catalog: Catalog, name: str) -> Folder:
    page = catalog.pages[name]
    return Folder(page.label, [from_catalog(catalog, child) for child in page.children], list(page.tables))


def from_trails(trails: Iterable[tuple[Sequence[str], str]]) -> Folder:
    """Return the tree in which each table lies at the end of its trail of names."""
    folders: dict[tuple[str, ...], Folder] = {(): Folder()}
    for trail, table in trails:
        for above, below in pairwise(tuple(trail[:depth]) for depth in range(len(trail) + 1)):
            if below not in folders:
                folders[below] = Folder(" ".join(words(below[-1])))
                folders[above].children.append(folders[below])
        folders[tuple(trail)].tables.append(table)
    return folders[()]


def from_metadata(file: Path) -> dict[str, Folder]:
    with file.open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    return {
        "categories": from_trails(([row["category"] or "Other"], row["path"]) for row in rows),
        "tags": from_trails(([tag], row["path"]) for row in rows for tag in row["tags"].split(";")),
    }


def browse(
    root: Folder, shown: Mapping[str, str], wanted: Mapping[str, set[str]], embedder: Embedder
) -> list[tuple[bool, int]]:
    """Return, for each query, whether the reader takes a right table, and how many entries it has read."""
    texts, results = sorted({*root.labels(), *shown.values()}), []
    for right, cosines in zip(wanted.values(), embedder.embed(list(wanted)) @ embedder.embed(texts).T, strict=True):
        appeal, page, read = dict(zip(texts, cosines, strict=True)), root, 0
        while True:
            read += len(page.children) + len(page.tables)
            if not page.children or right.intersection(page.tables):
                break
            page = max(page.children, key=lambda child: appeal[child.label])
        taken = max((table for table in page.tables if table in shown), key=lambda t: appeal[shown[t]], default=None)
        results.append((taken in right, read))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "queries", "cache", "--metadata"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    lake, embedder = Lake(options.workspace), cached_embedder(options.cache)
    datasets = [dataset for dataset in lake.tables() if dataset.is_searched]
    shown = {d.path: f"{d.title} [{', '.join(c.name for c in d.columns[:COLUMNS_SHOWN])}]" for d in datasets}
    stands_for = defaultdict(set)  # a query may name a member of a collection, or the workbook of a sheet
    for dataset in datasets:
        for path in (dataset.path, dataset.source, *dataset.members):
            stands_for[path].add(dataset.path)
    answers = read_answers(options.queries)
    wanted = {query: set().union(*(stands_for[path] for path in paths)) for query, paths in answers.items()}
    trees = {
        "dlorg": from_catalog(annealed := lake.catalog(), annealed.root),
        "UPGMA": from_catalog(upgma_catalog(lake), annealed.root),
        "folders": from_trails((d.source.split("/")[:-1], d.path) for d in datasets if not d.members),
    } | (from_metadata(options.metadata) if options.metadata else {})
    results = {name: list(zip(*browse(tree, shown, wanted, embedder), strict=True)) for name, tree in trees.items()}
    for name, (direct, read) in results.items():
        versus = "" if name == "dlorg" else f"; dlorg's lead is {lead(results['dlorg'][0], direct)}"
        print(f"{name:10} direct {fmean(direct):.3f} of {len(direct)}, {fmean(read):.0f} entries read{versus}")


if __name__ == "__main__":
    main()
