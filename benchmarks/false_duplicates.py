"""List the duplicates that are found in real lakes, for judging, and count what lists of distinct things lose.

Usage: python -m benchmarks.false_duplicates LAKE...

Each table that has a column of names and one of categories is also cut down to those two and a random id. Its rows are
distinct things by construction, so every row that a cleaned copy removes is a loss.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.dedup.rows import find_duplicates
from dlorg.ingest.read import read_source
from dlorg.settings.dedup import DedupRule
from dlorg.settings.read import ReadSettings

SUFFIXES = (".csv", ".tsv", ".sqlite", ".db", ".xlsx", ".xls", ".json", ".parquet", ".gz")
GROUPS_PRINTED = 5


def read_lake(lake: Path) -> Iterator[tuple[str, pa.Table]]:
    for file in sorted(lake.rglob("*")):
        if file.suffix.lower() in SUFFIXES and file.name != "datapackage.json":
            with tempfile.TemporaryDirectory() as out:
                for table in read_source(file, file.name, Path(out), ReadSettings()):
                    if table.parquet and table.rows > 1:
                        yield f"{file.relative_to(lake)} {table.part}", pq.read_table(Path(out, table.parquet))


def cut_down(table: pa.Table) -> pa.Table | None:
    rows = table.num_rows
    texts = [field.name for field in table.schema if field.type == pa.string()]
    distinct = {name: len(table[name].unique()) for name in texts if table[name].null_count < rows / 10}
    names = [name for name, count in distinct.items() if count >= 0.85 * rows]
    regions = [name for name, count in distinct.items() if 2 < count < rows / 3]
    if rows < 20 or not names or not regions:
        return None
    ids = np.random.default_rng(0).choice(10**7, rows, replace=False)
    return pa.table({"id": ids, "name": table[names[0]], "region": table[max(regions, key=distinct.__getitem__)]})


def main(*lakes: str) -> None:
    totals: Counter[str] = Counter()
    for name, table in (found for lake in lakes for found in read_lake(Path(lake))):
        totals["tables"] += 1
        found = find_duplicates(table, wary=True)
        groups = np.flatnonzero(found.leads & found.repeated & (not found.natural_repeats))
        totals["groups"] += len(groups)
        if len(groups):
            print(f"\n{name}: {len(groups)} groups")
        for group in np.random.default_rng(0).permutation(groups)[:GROUPS_PRINTED]:
            print(*table.filter(found.group == group).to_pylist()[:3], "", sep="\n")
        if short := cut_down(table):
            totals.update({"lists": 1, "rows in lists": short.num_rows})
            totals["rows lost"] += int((~find_duplicates(short, DedupRule(ignore=("id",))).kept).sum())
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
