"""Time `dlorg run` on a copy of a lake: the first run, an unchanged lake, ten changed files, and a watched drop.

Usage: python benchmarks/pipeline.py LAKE [--time-limit S] [--watch] [--in DIR] [--command DLORG] [--hashed]

--in keeps the lake's copy and the workspace in a folder. --command times another installation, such as an earlier
release. --hashed replaces the embedding model by hashed words, which leaves the cost of everything else.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from dlorg import Lake
from dlorg_flows.server.files import DATABASE, server_folder

DLORG = Path(sys.executable).with_name("dlorg")
UPDATES = 3


def timed(command: Path, *arguments: object) -> str:
    """Wall time, and the peak of the resident memory of all its processes together."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen([command, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(p.memory_info().rss for p in (parent, *parent.children(recursive=True))))
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"dlorg {arguments} failed")
    return f"{time.perf_counter() - started:.1f} s, {peak / 1e9:.2f} GB"


def print_stages() -> None:
    """From the first start to the last end of each task of the latest flow run, as Prefect recorded them."""
    query = """
        SELECT name, (julianday(max(end_time)) - julianday(min(start_time))) * 86400 FROM task_run
        WHERE flow_run_id = (SELECT id FROM flow_run ORDER BY start_time DESC LIMIT 1) AND name NOT GLOB '* of *'
        GROUP BY name ORDER BY min(start_time)"""
    if not (server_folder() / DATABASE).exists():  # another release keeps it elsewhere
        return
    with closing(sqlite3.connect(server_folder() / DATABASE)) as db:
        for name, seconds in db.execute(query):
            print(f"  {seconds:7.2f} s  {name}", flush=True)


def time_a_drop(lake: Path) -> float:
    reader = Lake()
    with subprocess.Popen([DLORG, "watch", lake, "--port", "0"], stdout=subprocess.PIPE, text=True) as watch:
        assert watch.stdout
        next(line for line in watch.stdout if line.startswith("Watching"))
        time.sleep(20)
        (lake / "bees.csv").write_text("hive,honey_kg\nnorth meadow,31\nsouth orchard,12\n")
        dropped = time.perf_counter()
        while "bees.csv" not in [hit.path for hit in reader.search("honey from hives")]:
            time.sleep(0.1)
        seconds = time.perf_counter() - dropped
        watch.terminate()
    return seconds


def files_to_change(lake: Path) -> list[Path]:
    return sorted(lake.rglob("*.csv"))[::7][:10]


def change_ten_files(lake: Path) -> None:
    for file in files_to_change(lake):
        file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:-1]))


def time_runs(original: Path, folder: Path, *options: str, command: Path = DLORG) -> Path:
    """Copy the lake into the folder, which becomes the current one and gets the workspace. Return the copy."""
    lake = shutil.copytree(original, folder / "lake", copy_function=shutil.copyfile)
    lake.chmod(0o700)
    os.chdir(folder)
    os.environ["PREFECT_HOME"] = f"{folder}/prefect"  # a new one: its first start creates Prefect's database
    run = (command, "run", lake, *options)
    print("First run:", timed(*run), flush=True)
    print_stages()
    print("Nothing changed:", timed(*run), flush=True)
    for _ in range(UPDATES):
        change_ten_files(lake)
        print("Ten files changed:", timed(*run), flush=True)
    print_stages()
    return lake


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--time-limit")
    parser.add_argument("--watch", action="store_true")
    parser.add_argument("--in", dest="folder", type=Path)
    parser.add_argument("--command", type=Path, default=DLORG)
    parser.add_argument("--hashed", action="store_true")
    given = parser.parse_args()
    options = ["--time-limit", given.time_limit] if given.time_limit else []
    if given.hashed:
        os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
        options += ["--embedder", "benchmarks.hashed_words:HashedWords"]
    with tempfile.TemporaryDirectory() as folder:
        lake = time_runs(given.lake, (given.folder or Path(folder)).resolve(), *options, command=given.command)
        if given.watch:
            print(f"A dropped file is searchable after {time_a_drop(lake):.1f} s")


if __name__ == "__main__":
    main()
