"""Join quality: hide the foreign keys that databases declare, and see how many are found again.

Usage: python -m benchmarks.undeclared_keys LAKE CACHE
Each database of LAKE is indexed as a folder of CSV files. The rules were designed on every other database.
"""

import sys
from pathlib import Path

from benchmarks.indexes import as_owner, cached_embedder, open_index
from benchmarks.lakes import load_datasets
from dlorg.records.datasets import Dataset
from dlorg.settings.search import SearchSettings


def csv_path(source: str, part: str) -> str:
    return f"{Path(source).stem}/{part}.csv"


def as_csv(dataset: Dataset) -> Dataset:
    path = csv_path(dataset.source, dataset.table.part)
    table = dataset.table.replace(part="", format="csv", primary_key=(), foreign_keys=())
    return dataset.replace(path=path, source=path, table=table)


def main(lake: Path, cache: Path) -> None:
    datasets, embedder = load_datasets(lake, cache), cached_embedder(cache)
    held_out = set(sorted({dataset.source for dataset in datasets})[1::2])
    index = as_owner(open_index([as_csv(dataset) for dataset in datasets], embedder, SearchSettings()))
    found, first_joins = [], []
    for dataset in datasets:
        joins, types = index.related(dataset.id).joinable, {column.name: column.type for column in dataset.columns}
        for join in joins[:3]:
            is_foreign = Path(join.path).parent.name != Path(dataset.source).stem
            first_joins.append(is_foreign and types[join.column] == "integer")
        for key in dataset.table.foreign_keys:
            for column, other in zip(key.columns, key.other_columns, strict=True):
                best = [(join.path, theirs) for join in joins for own, theirs in join.on if own == column][:3]
                found.append(((csv_path(dataset.source, key.part), other) in best, dataset.source in held_out))
    unseen = [is_found for is_found, is_held_out in found if is_held_out]
    print(f"keys among their column's first three: {sum(is_found for is_found, _ in found)} of {len(found)}")
    print(f"the same in the held-out databases: {sum(unseen)} of {len(unseen)}")
    print(f"of the tables' first three joins, on integers across databases: {sum(first_joins)} of {len(first_joins)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
