"""Time the checking step for each table: at first sight, as a member of a series, and as a new version.

    python -m benchmarks.checking LAKE

The first 100 CSV files of LAKE are read and profiled once. Each is then delivered alone, as a sixth monthly file, and
as a new version, with another row left out each time.
"""

import csv
import sys
import tempfile
from pathlib import Path

from benchmarks.feed_series import File
from benchmarks.feeds import Replay
from dlorg.store.cache import Cache

MONTHS = 6


def milliseconds(replay: Replay, paths: list[str], table: list[list[str]]) -> float:
    """Deliver a table under each path, and time the last delivery."""
    header, *rows = table
    for number, path in enumerate(paths):
        replay.seconds = 0
        replay.deliver(File(path, header, [*rows[:number], *rows[number + 1 :]]))
    return 1000 * replay.seconds


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).rglob("*.csv"))[:100]
    tables = [list(csv.reader(file.read_text(encoding="utf-8", errors="replace").splitlines())) for file in files]
    forms = {
        "At first sight": ["table.csv"],
        "As a member of a series": [f"table_2020-{month:02}.csv" for month in range(1, MONTHS + 1)],
        "As a new version": ["table.csv"] * 2,
    }
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch), Path(scratch))
        print("| A table | Median CPU-ms |\n|---|---|")
        for name, paths in forms.items():
            times = sorted(milliseconds(Replay(Path(scratch), cache), paths, table) for table in tables)
            print(f"| {name} | {times[len(times) // 2]:.1f} |")
