"""How many copies of restricted tables are held, and how many unrelated tables.

A third of a lake's folders are restricted and a third are open. Then the last third arrives, with copies of each
restricted table in several disguises.

    python benchmarks/restrictions.py ../shared/data/fivethirtyeight/lake
"""

import argparse
import hashlib
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.ingest.read import read_source
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column, Table
from dlorg.settings.read import ReadSettings
from dlorg.store.identity import identify
from dlorg.store.registry import Registry
from dlorg.store.restrictions import Restrictions, restrict
from dlorg.store.row_samples import sample_rows

MAX_BYTES = 600_000


def disguises(table: pa.Table, other: pa.Table, rng: random.Random) -> Iterator[tuple[str, pa.Table]]:
    """Yield copies whose rows and columns are shuffled, and whose columns are renamed."""
    rows, columns = (rng.sample(range(size), size) for size in table.shape)
    table = table.take(rows).select(columns).rename_columns([f"c{n}" for n in columns])
    half = table.select(range(min(max(2, (len(columns) + 1) // 2), len(columns))))
    yield "all of it", table
    yield "five rows", table.slice(0, 5)
    yield "one row", table.slice(0, 1)
    yield "half of the columns", half
    yield "half of the columns, and a new one", half.append_column("new", [[rng.random() for _ in rows]])
    yield "five rows of half of the columns", half.slice(0, 5)
    width = max(table.num_columns, other.num_columns)
    texts = [
        pa.table({str(n): column.cast(pa.string()) for n, column in enumerate(part.columns[:width])})
        for part in (other, table.slice(0, 2))
    ]
    yield "two rows under an open table", pa.concat_tables(texts, promote_options="default")


def as_dataset(path: str, table: pa.Table, folder: Path) -> Dataset:
    file = folder / hashlib.sha256(path.encode()).hexdigest()
    pq.write_table(table, file)
    columns = tuple(Column(name=name, type="text") for name in table.column_names)
    found = Table(format="csv", rows=len(table), columns=columns, parquet=file.name)
    return Dataset(id="", path=path, source=path, size=1, modified=0, checksum=file.name, table=found, folder=folder)


def read_tables(lake: Path, count: int, folder: Path, rng: random.Random) -> dict[str, pa.Table]:
    files = sorted(file for file in lake.rglob("*.csv") if file.stat().st_size < MAX_BYTES)
    tables = {}
    for file in rng.sample(files, min(count, len(files))):
        if (found := read_source(file, file.name, folder, ReadSettings())[0]).parquet and found.rows:
            tables[file.relative_to(lake).as_posix()] = pq.read_table(folder / found.parquet)
    return tables


def measure(tables: dict[str, pa.Table], folder: Path, rng: random.Random) -> None:
    homes = {path: path.rpartition("/")[0] or path for path in tables}
    order = rng.sample(sorted(set(homes.values())), len(set(homes.values())))
    secret, public, later = ([path for path in tables if homes[path] in order[n::3]] for n in range(3))
    registry, published = Registry(folder / "registry.sqlite"), dict[str, Dataset]()
    with registry.write() as db:
        restrict(db, "secret", ["team"])

    def run(arrivals: dict[str, pa.Table]) -> set[str]:
        """Return the paths that are hidden."""
        datasets = [as_dataset(path, table, folder) for path, table in arrivals.items()]
        found, start = [(d, sample_rows(d.parquet)) for d in datasets], time.process_time()
        ids = identify(registry, found, lambda _: True, published)
        print(f"{len(ids)} tables, {1000 * (time.process_time() - start) / len(ids):.1f} CPU ms each")
        published.update(zip(ids, datasets, strict=True))
        with registry.read() as db:
            covering = Restrictions(db).covering
        return {dataset.path for key, dataset in zip(ids, datasets, strict=True) if covering(key)}

    run({f"open/{path}": tables[path] for path in public})
    run({f"secret/{path}": tables[path] for path in secret})
    copies = {
        f"{kind}/{path}": copy
        for path in secret
        for kind, copy in disguises(tables[path], tables[rng.choice(public)], rng)
    }
    held = run(copies)
    for kind, count in Counter(path.partition("/")[0] for path in copies if path in held).items():
        print(f"  {kind}: {count} of {len(secret)} held")
    held = run({path: tables[path] for path in later})
    print(f"  other tables: {len(held)} of {len(later)} held", *sorted(held), sep="\n    ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--tables", type=int, default=200)
    arguments, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        measure(read_tables(arguments.lake, arguments.tables, Path(name, "read"), rng), Path(name), rng)


if __name__ == "__main__":
    main()
