"""The pages on what needs attention, in a large catalog, in CPU time.

Usage: python -m benchmarks.attention WORKSPACE [DATASETS]

The catalog is made of copies of a table of WORKSPACE. A tenth have a warning, and one in a hundred is set aside. Every
third folder is hidden from the reader.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.index_scale import cpu_ms
from benchmarks.reader_scale import publish_datasets, visit
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check
from dlorg.store.workspace import Workspace

PAGES = ("/", "/attention", "/attention?kind=warnings&offset=100", "/sources", "/search")


def copies(model: Dataset, count: int, workspace: Workspace) -> Iterator[Dataset]:
    alone = dict.fromkeys(("profile_folder", "duplicates_folder", "sketch_folder", "family", "collection"))
    model = model.replace(**alone, folder=workspace.cache.root / "table")
    failed = Check(rule="row_loss", passed=False, message="half of its rows are gone")
    for number in range(count):
        path = f"folder{number % 300}/table{number}.csv"
        dataset = model.replace(id=f"{number:012x}", path=path, source=path)
        if number % 100 == 1:
            dataset = dataset.replace(status="quarantined", reason="it is empty")
        yield dataset.replace(checks=(*model.checks, failed)) if number % 10 == 0 else dataset


def main(source: Workspace, count: int) -> None:
    sound = (d for d in source.published().datasets.values() if d.has_rows and all(c.passed for c in d.checks))
    model = next(dataset for dataset in sound if len(dataset.columns) <= 8)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "workspace"))
        workspace.create()
        publish_datasets(copies(model, count, workspace), workspace, {})
        _, access, client = visit(workspace)
        assert len(access.view.ids) < count and access.view.groups and access.view.catalog
        print(f"| {count:,} datasets | CPU time |\n|---|---|")
        print(f"| Sorting the faults, once after a run | {cpu_ms(lambda: access.attention.ids):,.0f} ms |")
        for page in PAGES:
            times = [cpu_ms(lambda page=page: client.get(page).raise_for_status()) for _ in range(7)]
            print(f"| `{page}` | {median(times):,.0f} ms |")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Workspace(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
