"""Time the search for duplicate tables in lakes of growing size, and count the planted copies that it finds.

Usage: python -m benchmarks.families FOLDER [TABLES]

The tables share 100 sets of columns and draw their values from small vocabularies, so that nearly every table has
look-alikes to be ruled out. One in twenty is a shuffled copy, a subset or an edited version of the table before it.
FOLDER keeps the tables and their sketches for the next time.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.dedup.table import SKETCH_FILE, scan_table
from dlorg.pipeline.families import group_families
from dlorg.records.datasets import Dataset
from dlorg.records.runs import ChangeSet
from dlorg.records.tables import Column, Table
from dlorg.settings.dedup import DedupSettings
from dlorg.store.cache import Cache
from dlorg.store.database import Database
from dlorg.store.snapshot import Draft

ROWS = 100
COPY_EVERY = 20


def make_table(number: int) -> pa.Table:
    rng = np.random.default_rng(number)
    if number % COPY_EVERY == 1:
        original = make_table(number - 1)
        edited = pa.concat_tables([original[5:], make_table(number - 1 + 10**6)[:3]])
        return (original.take(rng.permutation(ROWS)), original[:40], edited)[number % 3]
    sizes = {"state": 50, "county": 3000, "year": 20, f"kind_{number % 10}": 8, f"measure_{number % 100}": 10_000}
    return pa.table({name: rng.integers(size, size=ROWS) for name, size in sizes.items()})


def store(number: int, folder: Path) -> Dataset:
    rows, path = make_table(number), f"table-{number}.csv"
    columns = tuple(Column(name=name, type="integer") for name in rows.column_names)
    table = Table(format="csv", rows=rows.num_rows, columns=columns, parquet="0.parquet")
    dataset = Dataset(id=path, path=path, source=path, size=1, modified=0, checksum=path, table=table, folder=folder)
    if not (folder / SKETCH_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, folder / table.parquet)
        scan_table(dataset, folder, DedupSettings(max_cells=0))
    return dataset.replace(duplicates_folder=folder)


def new_draft(file: Path, cache: Path) -> Draft:
    (database := Database(file)).create()
    return Draft("1-families", database, Cache(cache, file.parent))


def main(folder: str, tables: str = "10000") -> None:
    print("tables | CPU seconds | the same for ten changed | peak MB | planted | found | false")
    for size in (int(tables) // 4, int(tables) // 2, int(tables)):
        with tempfile.TemporaryDirectory() as scratch:
            draft = new_draft(Path(scratch, "records.sqlite"), Path(folder))
            ids = draft.put_datasets(store(number, Path(folder, str(number))) for number in range(size))
            seconds = []
            for changed in (ids, ids[:: size // 10]):
                began = time.process_time()
                group_families(draft, ChangeSet(tuple(changed)), ())
                seconds.append(f"{time.process_time() - began:.2f}")
            found = {frozenset(member.id for member in d.family.members) for d in draft.datasets.values() if d.family}
        planted = {frozenset(ids[at - 1 : at + 1]) for at in range(1, size, COPY_EVERY)}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(size, *seconds, peak, len(planted), len(found & planted), len(found - planted), sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
