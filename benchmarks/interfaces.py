"""Time each feature through each interface on a lake: the flow, commands, Python, the web and MCP.

Usage: python benchmarks/interfaces.py LAKE [--keep DIR] [--only FEATURE]

Commands are whole processes, the median of three. The others give the median and the 95th percentile over 100
different tables drawn at random, so that no cache answers, after one call that is not counted.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
from pipeline import DLORG, files_to_change, time_runs

from dlorg import Lake
from dlorg.embed.words import phrase
from dlorg.records.datasets import Dataset
from dlorg.records.people import User
from dlorg.sql import quote
from dlorg.store.accounts import Accounts

Call = Callable[[Dataset], object]
COMPARING = "Compare two versions of a table"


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


class Feature(NamedTuple):
    command: Call | None = None
    python: Call | None = None
    web: Call | None = None
    mcp: Call | None = None


def features(lake: Lake, web: httpx.Client, tool: Callable[..., None], partners: dict[str, str]) -> dict[str, Feature]:
    """`partners` has, by path, a table to join each one with."""

    def page(path: str, **parameters: object) -> None:
        web.get(path, params=parameters).raise_for_status()

    def tab(name: str) -> Call:
        return lambda t: page(f"/datasets/{t.id}/{name}")

    def pair(table: Dataset) -> list[str]:
        return [table.path, partners[table.path]]

    return {
        "Help": Feature(lambda _: command("--help")),
        "List datasets": Feature(lambda _: command("tables"), lambda _: lake.tables(), lambda _: page("/api/datasets")),
        "List datasets, in a new `Lake`": Feature(python=lambda _: Lake().tables()),
        "Browse": Feature(
            lambda _: command("tree", "--depth", 2),
            lambda _: lake.catalog(),
            lambda _: page("/"),
            lambda _: tool("browse"),
        ),
        "Search": Feature(
            lambda t: command("search", "--", query(t)),
            lambda t: lake.search(query(t)),
            lambda t: page("/search", q=query(t)),
            lambda t: tool("search", query=query(t)),
        ),
        "Search, with a filter": Feature(
            lambda t: command("search", "--period", "2015..", "--", query(t)),
            lambda t: lake.search(query(t), period="2015.."),
            lambda t: page("/search", q=query(t), period="2015.."),
            lambda t: tool("search", query=query(t), where={"period": "2015.."}),
        ),
        "Related tables": Feature(
            lambda t: command("related", t.path),
            lambda t: lake.related(t.path),
            tab("related"),
            lambda t: tool("find_joins", paths=[t.path]),
        ),
        "Join path": Feature(
            lambda t: command("join", *pair(t)),
            lambda t: lake.join(*pair(t)),
            lambda t: page("/join", table=pair(t)),
            lambda t: tool("find_joins", paths=pair(t)),
        ),
        "Graph": Feature(web=lambda _: page("/api/graph")),
        "Profile": Feature(
            None, lambda t: lake.table(t.path).profile, tab("columns"), lambda t: tool("describe", path=t.path)
        ),
        "What needs attention": Feature(lambda _: command("quality"), web=lambda _: page("/attention")),
        "A table's suite": Feature(lambda t: command("suite", t.path), lambda t: lake.suite(t.path), tab("quality")),
        "Duplicates": Feature(
            lambda t: command("dedup", f"lake/{t.path}"), lambda t: lake.duplicates(t.path), tab("duplicates")
        ),
        "Read a table": Feature(
            lambda t: command("read", f"lake/{t.path}"),
            lambda t: lake.read(t.path),
            lambda t: page(f"/api/datasets/{t.id}/download"),
        ),
        "SQL": Feature(
            lambda t: command("sql", count(t)),
            lambda t: lake.sql(count(t)),
            lambda t: web.post("/api/sql", json={"query": count(t)}).raise_for_status(),
            lambda t: tool("sql", query=count(t)),
        ),
        COMPARING: Feature(lambda t: command("diff", t.path), lambda t: lake.diff(t.path), tab("changes")),
        "Compare two runs": Feature(lambda _: command("diff"), web=lambda _: page("/changes")),
        "Export the catalog": Feature(lambda _: command("export", "catalog", "--out", "catalog.json")),
        "Export DCAT": Feature(
            lambda _: command("export", "dcat", "--out", "dcat.ttl", "--url", "https://lake.example")
        ),
        "Describe a table, then search": Feature(
            python=lambda t: (lake.edit.describe(t.path, title=query(t)), lake.search(query(t)))
        ),
    }


def seconds(call: Call, tables: Sequence[Dataset]) -> list[float]:
    taken = []
    for table in tables:
        started = time.perf_counter()
        call(table)
        taken.append(time.perf_counter() - started)
        if sum(taken) > 5 and len(taken) > 2:  # the slow ones need not hold up the rest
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


@contextmanager
def assisting() -> Iterator[Callable[..., None]]:
    """Yield a function that calls a tool of `dlorg mcp`, and waits for its answer."""
    with subprocess.Popen([DLORG, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        numbers = itertools.count()

        def ask(method: str, **parameters: object) -> dict[str, object]:
            assert server.stdout
            request = {"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": parameters}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        def tool(name: str, **arguments: object) -> None:
            answer = ask("tools/call", name=name, arguments=arguments)
            assert not answer.get("isError"), answer

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "timer", "version": "1"})
        yield tool


def time_features(only: Sequence[str]) -> None:
    lake, chooser = Lake(), Lake()  # what the second one has looked up is not cached for the first
    tables = [table for table in chooser.tables() if table.status == "ok" and table.profile]
    paths = {str(file.relative_to("lake")) for file in files_to_change(Path("lake"))}
    changed = [table for table in tables if table.path in paths]
    tables = random.Random(0).sample(tables, min(101, len(tables)))
    partners = {
        table.path: join.path
        for table in tables
        for join in chooser.related(table.path, 1).joinable
        # An assistant is offered no join on a masked column.
        if join.id != table.id and not (table.has_personal_columns or chooser.table(join.path).has_personal_columns)
    }
    chosen = {"Join path": [table for table in tables if table.path in partners], COMPARING: changed}
    del chooser
    print("| Feature | Command, s | Python, ms | Web, ms | MCP, ms |\n|---|---|---|---|---|")
    with serving(lake) as web, assisting() as tool:
        for name, (whole, *calls) in features(lake, web, tool, partners).items():
            if only and name not in only:
                continue
            some = chosen.get(name, tables)
            cells = [f"{np.median(seconds(whole, some[:3])):.2f}" if whole else ""]
            for call in calls:
                spread = 1000 * np.percentile(seconds(call, some)[1:], [50, 95]) if call else ()
                cells.append(" / ".join(f"{value:.0f}" for value in spread))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--keep", type=Path, help="Work here. If it holds a workspace already, the flow is not timed.")
    parser.add_argument("--only", action="append", default=[], help="Time this feature alone. It may be repeated.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        if not (folder / ".dlorg").exists():
            time_runs(options.lake, folder)
        os.chdir(folder)
        time_features(options.only)


if __name__ == "__main__":
    main()
