"""Time the batch of automatic quality rules as the lake grows.

    python benchmarks/checking.py LAKE

The CSV files of LAKE are read and profiled once, and repeated to make lakes of 1,000 and 10,000 tables. Each is checked
at first sight, and as a new version of the next table, which fails many rules.
"""

import sys
import tempfile
import time
from itertools import cycle, islice, pairwise
from pathlib import Path

from dlorg.ingest.read import read_source
from dlorg.quality.checks import check_datasets
from dlorg.quality.profile import profile_table
from dlorg.records.datasets import Dataset
from dlorg.settings import Settings

SETTINGS = Settings()


def load(path: Path) -> Dataset:
    with tempfile.TemporaryDirectory() as out:
        [table] = read_source(path, path.name, Path(out), SETTINGS.read)
        profile = profile_table(Path(out, table.parquet), table)
    names = dict.fromkeys(("id", "path", "source"), path.name)
    return Dataset(**names, size=0, modified=0, checksum="", table=table, folder=Path(out), profile=profile)


def time_checks(label: str, pairs: list[tuple[Dataset, Dataset | None]]) -> None:
    start = time.perf_counter()
    found = check_datasets(pairs, SETTINGS.quality)
    seconds = time.perf_counter() - start
    print(f"{len(pairs):,} {label}: {seconds:.2f} s, {sum(not c.passed for cs in found for c in cs):,} failures")


if __name__ == "__main__":
    datasets = [load(path) for path in sorted(Path(sys.argv[1]).rglob("*.csv"))[:100]]
    for count in 1000, 10_000:
        time_checks("tables at first sight", [(dataset, None) for dataset in islice(cycle(datasets), count)])
        time_checks("new versions", list(islice(pairwise(cycle(datasets)), count)))
