"""Time the catalog of a PostgreSQL and of a MariaDB database, beside the bare transfer of their rows.

    python -m benchmarks.databases --tables 50 --rows 500000

It starts servers of its own, as the tests do, and uses an embedder that costs nothing.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dlorg import Lake
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.watching import look
from dlorg.settings import load_settings
from dlorg.sources.databases.server import connected
from tests.databases.servers import PASSWORD, MariaDb, PostgreSql, Server
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

DATABASE = "timed"
SMALL_ROWS = 1000
SETTLE_S = 3  # for the servers' statistics


def fill(server: Server, tables: int, rows: int) -> None:
    """Make many small tables, one of `rows`, and one of twice as many, which counts as large."""
    server.create(DATABASE)
    sizes = {f"small_{number}": SMALL_ROWS for number in range(tables)} | {"orders": rows, "visits": 2 * rows}
    for salt, (name, size) in enumerate(sizes.items(), 2):
        is_postgresql = server.engine == "postgresql"
        numbers = f"generate_series(1, {size}) n" if is_postgresql else f"(select seq n from seq_1_to_{size}) s"
        values = f"n, concat('Town ', n * {salt} % 3001), n % 977 * 0.25, date '2024-01-01'"
        server.execute(
            DATABASE,
            f"create table {name} (id int primary key, {name}_town text, total decimal(10, 2), day date)",
            f"insert into {name} select {values} from {numbers}",
        )
    time.sleep(SETTLE_S)


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(server: Server, folder: Path, rows: int) -> dict[str, float]:
    config, workspace = folder / "dlorg.toml", folder / "workspace"
    source = f"database = '{server.url(DATABASE)}'\npassword_env = 'TIMED_PASSWORD'"
    config.write_text(f"embedder = '{SPEC}'\nread.copy_max_rows = {rows * 3 // 2}\n[sources.shop]\n{source}\n")

    def run() -> object:
        return run_plainly("", workspace, config=config)

    def transfer() -> None:
        with connected(load_settings(config).sources["shop"]) as connection:
            assert sum(map(len, connection.stream("select * from orders", 4))) == rows

    found = {
        f"The library alone fetches {rows:,} rows": timed(lambda: server.execute(DATABASE, "select * from orders")),
        "dlorg fetches them": timed(transfer),
        "First run": timed(run),
        "Run, unchanged": timed(run),
    }
    server.execute(None, "create database elsewhere")
    found["Check, after a commit elsewhere"] = timed(lambda: look(RunContext.open(make_request("", workspace, config))))
    found["Run, after a commit elsewhere"] = timed(run)
    server.execute(DATABASE, "update small_0 set total = 1 where id = 1")
    found["Run, after one UPDATE"] = timed(run)
    lake = Lake(workspace)
    found["Large table: one row by its key"] = timed(lambda: lake.sql("from shop.visits where id = 5"))
    found[f"Large table: sum of {2 * rows:,} rows"] = timed(lambda: lake.sql("select sum(total) from shop.visits"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--rows", type=int, default=500_000)
    options = parser.parse_args()
    os.environ["TIMED_PASSWORD"] = PASSWORD
    results = []
    for kind in (PostgreSql, MariaDb):
        with kind() as server, tempfile.TemporaryDirectory() as folder:
            fill(server, options.tables, options.rows)
            results.append(measure(server, Path(folder), options.rows))
    print("| Seconds | PostgreSQL | MariaDB |\n|---|---|---|")
    for step in results[0]:
        print(f"| {step} | {results[0][step]:.2f} | {results[1][step]:.2f} |")


if __name__ == "__main__":
    main()
