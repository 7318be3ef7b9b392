"""Time each feature through each interface on a lake: the flow, commands, Python and the web.

Usage: python benchmarks/interfaces.py LAKE [--keep DIR]

Commands are whole processes, the median of three. Python and the web give the median and the 95th percentile over 100
different tables drawn at random, so that no cache answers, after one call that is not counted.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from pipeline import DLORG, time_runs

from dlorg import Lake
from dlorg.embed.words import phrase
from dlorg.records.datasets import Dataset
from dlorg.records.people import User
from dlorg.sql import quote
from dlorg.store.accounts import Accounts

Call = Callable[[Dataset], object]


def query(table: Dataset) -> str:
    """One to eight words of the table's column names and frequent values."""
    assert table.profile
    texts = [text for column in table.profile.columns for text in (column.name, *dict(column.top_values[:2]))]
    words, chance = phrase(" ".join(texts)).split() or [table.path], random.Random(table.path)
    return " ".join(chance.sample(words, min(len(words), chance.randint(1, 8))))


def count(table: Dataset) -> str:
    return f"SELECT count(*) FROM {quote(table.path)}"


def command(*arguments: object) -> None:
    subprocess.run([DLORG, *map(str, arguments)], check=True, capture_output=True)


def features(lake: Lake, web: httpx.Client) -> dict[str, tuple[Call | None, Call | None, Call | None]]:
    """For each feature, its command, its Python call and its page."""

    def page(path: str, **parameters: str) -> None:
        web.get(path, params=parameters).raise_for_status()

    def tab(name: str) -> Call:
        return lambda t: page(f"/datasets/{t.id}/{name}")

    return {
        "Help": (lambda _: command("--help"), None, None),
        "List datasets": (lambda _: command("tables"), lambda _: lake.tables(), lambda _: page("/api/datasets")),
        "Browse": (lambda _: command("tree", "--depth", 2), lambda _: lake.catalog(), lambda _: page("/")),
        "Search": (
            lambda t: command("search", "--", query(t)),
            lambda t: lake.search(query(t)),
            lambda t: page("/search", q=query(t)),
        ),
        "Related tables": (lambda t: command("related", t.path), lambda t: lake.related(t.path), tab("related")),
        "Graph": (None, None, lambda _: page("/api/graph")),
        "Profile": (None, lambda t: lake.table(t.path).profile, tab("columns")),
        "Quality": (lambda _: command("quality"), lambda t: lake.table(t.path).checks, tab("quality")),
        "Duplicates": (
            lambda t: command("dedup", f"lake/{t.path}"),
            lambda t: lake.duplicates(t.path),
            tab("duplicates"),
        ),
        "Read a table": (
            lambda t: command("read", f"lake/{t.path}"),
            lambda t: lake.read(t.path),
            lambda t: page(f"/api/datasets/{t.id}/download"),
        ),
        "SQL": (
            None,
            lambda t: lake.sql(count(t)),
            lambda t: web.post("/api/sql", json={"query": count(t)}).raise_for_status(),
        ),
        "Describe a table, then search": (
            None,
            lambda t: (lake.edit.describe(t.path, title=query(t)), lake.search(query(t))),
            None,
        ),
        "Compare two runs": (lambda _: command("diff"), None, None),
        "Export the catalog": (lambda _: command("export", "catalog", "--out", "catalog.json"), None, None),
    }


def seconds(call: Call, tables: Sequence[Dataset]) -> list[float]:
    taken = []
    for table in tables:
        started = time.perf_counter()
        call(table)
        taken.append(time.perf_counter() - started)
        if sum(taken) > 10 and len(taken) > 3:  # the slow ones need not hold up the rest
            break
    return taken


@contextmanager
def serving(lake: Lake) -> Iterator[httpx.Client]:
    accounts, user = Accounts(lake.workspace.registry), User(name=f"timer{os.getpid()}", role="administrator")
    accounts.add(user, os.urandom(16).hex(), by="benchmark")
    headers = {"Authorization": f"Bearer {accounts.issue(user, 'benchmark')}"}
    with subprocess.Popen([DLORG, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield httpx.Client(base_url=server.stdout.readline().split()[-1], headers=headers, timeout=120)
        finally:
            server.terminate()


def time_features() -> None:
    lake = Lake()
    tables = [table for table in lake.tables() if table.status == "ok" and table.profile]
    tables = random.Random(0).sample(tables, min(101, len(tables)))
    print("| Feature | Command, s | Python, ms | Web, ms |\n|---|---|---|---|")
    with serving(lake) as web:
        for name, (whole, *calls) in features(lake, web).items():
            cells = [f"{np.median(seconds(whole, tables[:3])):.2f}" if whole else ""]
            for call in calls:
                spread = 1000 * np.percentile(seconds(call, tables)[1:], [50, 95]) if call else ()
                cells.append(" / ".join(f"{value:.0f}" for value in spread))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--keep", type=Path, help="Work here. If it holds a workspace already, the flow is not timed.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        if not (folder / ".dlorg").exists():
            time_runs(options.lake, folder)
        os.chdir(folder)
        time_features()


if __name__ == "__main__":
    main()
