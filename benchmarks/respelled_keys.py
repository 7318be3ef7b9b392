"""Keys under other names and spellings: how often a column of names finds a copy that another source wrote.

Usage: python -m benchmarks.respelled_keys LAKE CACHE
Each chosen table of LAKE gets a partner in another folder, with most of one column's names, under an unrelated header
and in one other spelling. A key is found if the partner is among its column's first three joins.
"""

import csv
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from benchmarks.indexes import as_owner, cached_embedder, open_index
from benchmarks.lakes import load_datasets
from dlorg.embed.words import without_accents
from dlorg.records.datasets import Dataset
from dlorg.settings.search import SearchSettings

TABLES, LEAST_NAMES, KEPT = 200, 8, 0.8
NAME = re.compile(r"[^\W\d][\w.'-]+( [^\W\d][\w.'-]+){1,2}")
SPELLINGS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "capitals without accents": lambda name: without_accents(name).upper(),
    "underscores": lambda name: name.replace(" ", "_"),
    "surname first": lambda name: "{2}, {0}".format(*name.rpartition(" ")),
    "surname first, no comma": lambda name: "{2} {0}".format(*name.rpartition(" ")),
    "title": "Dr. {}".format,
    "article": "The {}".format,
    "remark in parentheses": "{} (retired)".format,
    "footnote": "{}[1]".format,
    "legal form": "{}, Inc.".format,
}


def name_columns(datasets: Sequence[Dataset]) -> Iterator[tuple[Dataset, str, list[str]]]:
    """Yield each table's first column that holds mostly distinct names of two or three words."""
    for dataset in (dataset for dataset in datasets if dataset.parquet):
        for column, cells in pq.read_table(dataset.parquet).to_pydict().items():
            names = sorted({cell for cell in cells if isinstance(cell, str) and NAME.fullmatch(cell)})
            if len(names) >= max(LEAST_NAMES, 0.6 * len(cells)):
                yield dataset, column, names
                break


def measure(datasets: Sequence[Dataset], cache: Path) -> None:
    rng, keys, found = random.Random(0), [], defaultdict(list)
    with TemporaryDirectory() as folder:
        (other := Path(folder) / "lake" / "other").mkdir(parents=True)
        for number, (dataset, column, names), kind in zip(range(TABLES), name_columns(datasets), cycle(SPELLINGS)):
            rows = [[SPELLINGS[kind](name), rng.random()] for name in rng.sample(names, round(KEPT * len(names)))]
            with (other / f"{number}.csv").open("w", newline="", encoding="utf-8") as out:
                csv.writer(out).writerows([["label", "weight"], *rows])
            keys.append((kind, dataset.id, column, f"other/{number}.csv"))
        partners = load_datasets(other.parent, Path(folder) / "cache")
        index = as_owner(open_index([*datasets, *partners], cached_embedder(cache), SearchSettings()))
    for kind, table, column, partner in keys:
        found[kind].append(
            partner in [join.path for join in index.related(table).joinable if join.column == column][:3]
        )
    found["all"] = [hit for hits in found.values() for hit in hits]
    for kind, hits in found.items():
        print(f"{kind:26} {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    measure(load_datasets(Path(sys.argv[1]), Path(sys.argv[2])), Path(sys.argv[2]))
