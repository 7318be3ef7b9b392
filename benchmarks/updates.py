"""Change 1% of a lake's files fifty times, and measure how still the catalog holds and what that costs.

Usage: python benchmarks/updates.py LAKE [--updates 50] [--time-limit 10]

A fifth of the lake's CSV files start outside it. Each update brings some in, takes some out and shortens others.
"""

import argparse
import os
import random
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from dlorg import Lake
from dlorg.pipeline.changes import compare_runs


def change(lake: Path, outside: Path, chance: random.Random) -> None:
    for _ in range(max(1, round(len(list(lake.iterdir())) / 100))):
        file, kind = chance.choice(sorted(lake.iterdir())), chance.choice(["add", "remove", "edit"])
        if kind == "add":
            shutil.move(chance.choice(sorted(outside.iterdir())), lake)
        elif kind == "remove":
            shutil.move(file, outside)
        else:
            lines = file.read_bytes().splitlines(keepends=True)
            file.write_bytes(b"".join(lines[: max(2, len(lines) * 4 // 5)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--updates", type=int, default=50)
    parser.add_argument("--time-limit", type=float, default=10)
    options, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        lake, outside = Path(folder, "lake"), Path(folder, "outside")
        lake.mkdir(), outside.mkdir()
        for file in sorted(options.lake.rglob("*.csv")):
            name = "-".join(file.relative_to(options.lake).parts)
            shutil.copyfile(file, (outside if chance.random() < 0.2 else lake) / name)
        os.chdir(folder)
        os.environ.update(PREFECT_HOME=f"{folder}/prefect", PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="ERROR")
        Path("dlorg.toml").write_text("watch.settle_s = 0")

        from dlorg_flows.reorganize import reorganize
        from dlorg_flows.server.connect import prefect_api

        with prefect_api():
            reorganize("lake", time_limit_s=options.time_limit)
            shares = []
            for _ in range(options.updates):
                old = Lake().snapshot
                change(lake, outside, chance)
                reorganize("lake")
                new = Lake().snapshot
                changes = compare_runs(old, new)
                others = sum(d.is_listed for d in new.datasets.values()) - len(changes.added + changes.changed)
                shares.append(1 - len(changes.relisted) / others)
            reorganize("lake", mode="fresh")
        fresh = Lake().snapshot.run.effectiveness
        print(f"Other tables that kept their page and label: mean {mean(shares):.3f}, least {min(shares):.3f}")
        print(f"Effectiveness after {options.updates} updates {new.run.effectiveness:.4f}, fresh {fresh:.4f}")


if __name__ == "__main__":
    main()
