"""Catalog a 100-million-row table as partitioned Parquet and as Delta, query it in the sandbox, and add a partition.

    python benchmarks/in_place.py FOLDER

Last, the table is restricted, and two short extracts arrive, which must be held.

The files are generated in FOLDER, unless they are there. Each figure is that of a whole `dlorg run`, Prefect's server
included. The first line is a lake of one small file, for comparison. Memory is the peak of all its processes together.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import Field, Schema, convert_to_deltalake, write_deltalake

from dlorg.lake import Lake
from dlorg.lake.access import ANONYMOUS, Access
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.views import Views
from dlorg.settings.web import WebSettings
from dlorg.store.workspace import Workspace

PARTITION_ROWS = 1_000_000
TOWNS, STATES = pa.array([f"Town {n}" for n in range(3000)]), pa.array(["open", "paid", "sent", "returned"])
QUERIES = (
    "SELECT count(*) FROM orders",
    "SELECT status, count(*), avg(price) FROM orders GROUP BY ALL",
    "SELECT town, sum(quantity) FROM orders WHERE week = 7 GROUP BY ALL",
)


def orders(week: int) -> pa.Table:
    random, ids = np.random.default_rng(week), np.arange(PARTITION_ROWS) + week * PARTITION_ROWS
    return pa.table(
        {
            "id": ids,
            "customer_id": random.integers(2_000_000, size=len(ids)),
            "paid_at": pa.array(1_600_000_000_000_000 + ids * 604_800, pa.timestamp("us", "UTC")),
            "town": TOWNS.take(random.integers(len(TOWNS), size=len(ids))),
            "status": STATES.take(random.integers(len(STATES), size=len(ids))),
            "quantity": random.integers(20, size=len(ids)),
            "price": pa.array(random.integers(100_000, size=len(ids)) / 100, mask=ids % 50 == 0),
        }
    )


def write_week(table: Path, week: int) -> None:
    (folder := table / f"week={week}").mkdir(parents=True)
    pq.write_table(orders(week), folder / "part-0.parquet", use_dictionary=["town", "status", "quantity"])


def run(label: str, lake: Path, workspace: Path) -> None:
    command = [Path(sys.executable).with_name("dlorg"), "run", lake, "--workspace", workspace]
    start, used, peak = time.perf_counter(), {}, 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            used |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
            peak = max(peak, sum(one.memory_full_info().pss for one in family))
        time.sleep(0.2)
    assert process.returncode == 0
    wall_s, cpu_s = time.perf_counter() - start, sum(used.values())
    stored = {(status := file.stat()).st_ino: status.st_size for file in workspace.rglob("*") if file.is_file()}
    print(f"{label:<28}{wall_s:>8.1f}{cpu_s:>8.1f}{peak / 1e6:>11,.0f}{sum(stored.values()) / 1e6:>14,.1f}", flush=True)


def query(workspace: Path, limit_s: float) -> None:
    sandbox = Sandbox(WebSettings(sql_time_limit_s=limit_s))
    access = Access(Views(Workspace(workspace)).newest(), ANONYMOUS, mask_personal=True, sandbox=sandbox)
    try:
        for text in QUERIES:
            start, rows = time.perf_counter(), access.sql(text).rows
            print(f"{'  query':<28}{time.perf_counter() - start:>8.1f}  {text}: {len(rows):,} rows, {rows[0]}")
    finally:
        sandbox.close()


def measure(kind: str, original: Path, folder: Path, limit_s: float) -> None:
    table, workspace = folder / kind / "orders", folder / f"{kind}-workspace"
    shutil.copytree(original, table, copy_function=os.link)
    if kind == "delta":
        convert_to_deltalake(table, partition_by=Schema([Field("week", "long")]), partition_strategy="hive")
    run(kind, table.parent, workspace)
    query(workspace, limit_s)
    if kind == "delta":
        write_deltalake(table, orders(1000).append_column("week", pa.repeat(1000, PARTITION_ROWS)), mode="append")
    else:
        write_week(table, 1000)
    run("  one more partition", table.parent, workspace)
    Lake(workspace).edit.restrict("orders", ["finance"])
    weeks = len(list(original.iterdir()))
    extract = pa.concat_tables(orders(n * weeks // 5).slice(900_000, 1) for n in range(5))
    for label, rows in (("five rows of it", extract), ("without their ids", extract.drop(["id", "paid_at"]))):
        pq.write_table(rows, table.with_name(f"{label}.parquet"))
        run(f"  {label}", table.parent, workspace)
        lake = Lake(workspace)
        assert lake.view.teams(lake.table(f"{label}.parquet").id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, default=100)
    parser.add_argument("--kinds", nargs="+", default=["parquet", "delta"], choices=["parquet", "delta"])
    parser.add_argument("--sql-time-limit", type=float, default=WebSettings().sql_time_limit_s)
    given = parser.parse_args()
    original = given.folder / f"orders-{given.millions}"
    for week in () if original.exists() else range(given.millions):
        write_week(original, week)
    print(f"{given.millions} million rows, {sum(f.stat().st_size for f in original.rglob('*')) / 1e9:.1f} GB")
    print(f"{'':<28}{'s':>8}{'CPU s':>8}{'Memory MB':>11}{'Workspace MB':>14}")
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        (small := Path(folder, "small")).mkdir()
        pq.write_table(orders(0)[:100], small / "orders.parquet")
        run("100 rows", small, Path(folder, "small-workspace"))
        for kind in given.kinds:
            measure(kind, original, Path(folder), given.sql_time_limit)


if __name__ == "__main__":
    main()
