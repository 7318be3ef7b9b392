"""Time the web catalog while people browse and a run publishes.

Usage: python benchmarks/browsing.py LAKE [--people 20] [--pause-s 2] [--keep FOLDER]

Ten files of a copy of the lake are changed and `dlorg run` is started. From then until five seconds after it ends, each
person asks for a page, pauses for a random time, and asks for another. A quarter are editors; half are in no team, so
that one folder or table is hidden from them. The server, the run and the clients share the machine.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import numpy as np

from dlorg import Lake
from dlorg.lake.view import View
from dlorg.records.people import User
from dlorg.store.accounts import Accounts

DLORG = Path(sys.executable).with_name("dlorg")
AFTER_S = 5
VISITS = {  # each with its share, in percent
    "home": (8, "/"),
    "page": (22, "/pages/{page}"),
    "list": (4, "/search"),
    "search": (16, "/search?q={words}"),
    "hits in the catalog": (3, "/search?q={words}&shape=catalog"),
    "hits by topic": (1, "/search?q={words}&shape=arranged"),
    "preview": (18, "/datasets/{dataset}"),
    "columns": (8, "/datasets/{dataset}/columns"),
    "quality": (3, "/datasets/{dataset}/quality"),
    "duplicates": (3, "/datasets/{dataset}/duplicates"),
    "related": (8, "/datasets/{dataset}/related"),
    "graph": (4, "/api/graph?open={topic}"),
    "edit": (2, "/api/datasets/{dataset}"),
}

Sample = tuple[str, float, bool]  # the kind of visit, its seconds, and whether it succeeded


def prepare(lake: Path, folder: Path, people: int) -> list[str]:
    """Return a token for each person."""
    if not (folder / "lake").exists():
        shutil.copytree(lake, folder / "lake", copy_function=shutil.copyfile).chmod(0o700)
    subprocess.run([DLORG, "run", "lake"], cwd=folder, check=True, capture_output=True)
    opened = Lake(folder / ".dlorg")
    opened.edit.restrict(min(opened.groups()["Folder"] or opened.view.ids), ["team"])
    accounts = Accounts(opened.workspace.registry)
    users = [
        User(name=f"user{n}", role="viewer" if n % 4 else "editor", teams=["team"] * (n % 8 < 4)) for n in range(people)
    ]
    for user in set(users) - set(accounts.users()):
        accounts.add(user, random.randbytes(12).hex(), by="benchmark")
    return [accounts.issue(user, "benchmark") for user in users]


def visits(view: View, chance: random.Random) -> Iterator[tuple[str, str]]:
    """Among the pages and tables that everybody may see."""
    shown = {path for path in view.ids if not view.teams(view.ids[path])}
    pages = [key for key, paths in view.under.items() if paths & shown]
    datasets = [view.ids[path] for path in sorted(shown)]
    phrases = [phrase for page in view.catalog.pages.values() for phrase in page.label.partition(": ")[2].split(", ")]
    while True:
        (kind,) = chance.choices(list(VISITS), [share for share, _ in VISITS.values()])
        yield (
            kind,
            VISITS[kind][1].format(
                page=chance.choice(pages),
                dataset=chance.choice(datasets),
                topic=chance.choice(view.catalog.pages["root"].children),
                words=" ".join(chance.sample(phrases, 2)),
            ),
        )


def browse(client: httpx.Client, view: View, seed: int, pause_s: float, done: Event) -> list[Sample]:
    chance, samples = random.Random(seed), []
    is_editor = client.get("/api/me").json()["role"] == "editor"
    for kind, url in visits(view, chance):
        if kind == "edit" and not is_editor:
            continue
        if done.wait(chance.expovariate(1 / pause_s)):
            break
        started = time.perf_counter()
        try:
            reply = client.patch(url, json={"owner": f"user{seed}"}) if kind == "edit" else client.get(url)
            outcome = reply.status_code
        except httpx.TransportError as error:
            outcome = repr(error)
        samples.append((kind, time.perf_counter() - started, outcome in (200, 204)))
        if not samples[-1][2]:
            print(f"{url}: {outcome}", file=sys.stderr)
    return samples


def report(samples: list[Sample]) -> None:
    by_kind = defaultdict(list)
    for kind, seconds, succeeded in samples:
        for name in (kind, "all"):
            by_kind[name].append((seconds * 1000, succeeded))
    print(f"{'':20} requests failed  median     95%     max (ms)")
    for kind in filter(by_kind.get, [*VISITS, "all"]):
        times, succeeded = zip(*by_kind[kind], strict=True)
        figures = "".join(f"{ms:8.0f}" for ms in np.percentile(times, [50, 95, 100]))
        print(f"{kind:20} {len(times):8} {succeeded.count(False):6}{figures}")


def measure(folder: Path, tokens: list[str], pause_s: float) -> None:
    lake, done = Lake(folder / ".dlorg"), Event()
    view = lake.view
    with subprocess.Popen([DLORG, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]
            clients = [
                httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60)
                for token in tokens
            ]
            _ = view.under, clients[0].get("/")
            for file in random.sample(sorted((folder / "lake").rglob("*.csv")), 10):
                lines = file.read_bytes().splitlines(keepends=True)
                file.write_bytes(b"".join(lines[:-1] if len(lines) > 20 else lines + lines[-1:]))
            with ThreadPoolExecutor(len(clients)) as pool:
                people = [pool.submit(browse, client, view, n, pause_s, done) for n, client in enumerate(clients)]
                started = time.perf_counter()
                run = subprocess.run([DLORG, "run", "lake"], cwd=folder, capture_output=True, text=True)
                print(f"{len(view.ids):,} datasets; the run took {time.perf_counter() - started:.0f} s")
                time.sleep(AFTER_S)
                done.set()
        finally:
            server.terminate()
    if run.returncode or lake.view.published == view.published:
        sys.exit(f"the run published nothing: {run.stderr[-1000:]}")
    report([sample for person in people for sample in person.result()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--pause-s", type=float, default=2, help="the mean pause between a person's requests")
    parser.add_argument("--keep", type=Path, help="a folder for the copy and its workspace, to use again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        measure(folder, prepare(options.lake, folder, options.people), options.pause_s)


if __name__ == "__main__":
    main()
