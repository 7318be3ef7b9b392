"""Time the comparison of two versions of a long table, by a key and as multisets.

Usage: python benchmarks/diffs.py [ROWS...]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from dlorg.quality.diff.comparing import compare_versions
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column, Table
from dlorg.sql import connect, literal

COLUMNS = {"id": "integer", "customer": "integer", "day": "date", "status": "text", "note": "text", "amount": "decimal"}


def version(folder: Path, name: str, first: int, rows: int, changed_every: int) -> Dataset:
    with connect(memory_limit="200MB") as db:
        db.execute(
            f"""copy (select n as id, (hash(n) % 50000)::bigint as customer, date '2020-01-01' + (n % 1500)::int as day,
                    ['open', 'paid', 'void'][n % 3 + 1] as status, md5(n::varchar) as note,
                    n % 9973 / 7 + (n % {changed_every} = 0)::int as amount
                from range({first}, {first + rows}) t(n)) to {literal(folder / name)}"""
        )
    columns = tuple(Column(name=column, type=kind) for column, kind in COLUMNS.items())
    table = Table(format="parquet", rows=rows, columns=columns, parquet=name)
    return Dataset(id=name, path=name, source=name, size=0, modified=0, checksum=name, table=table, folder=folder)


def main() -> None:
    print("| Rows | Matched | Seconds | CPU seconds | Peak MB so far | Found |\n|---|---|---|---|---|---|")
    for rows in map(int, sys.argv[1:] or (10_000, 1_000_000, 5_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            old = version(Path(folder), "old.parquet", 0, rows, 10 * rows)
            new = version(Path(folder), "new.parquet", rows // 100, rows, 50)
            for label, keys in (("by a key", [["id"]]), ("as multisets", [])):
                start, cpu = time.perf_counter(), time.process_time()
                found = compare_versions(old, new, keys)
                seconds = f"{time.perf_counter() - start:.2f} | {time.process_time() - cpu:.2f}"
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                said = found.rows.text if found.rows else found.note
                print(f"| {rows:,} | {label} | {seconds} | {peak:,.0f} | {said} |")


if __name__ == "__main__":
    main()
