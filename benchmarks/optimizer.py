"""Set `anneal` beside the thesis's best results, by an independent scorer.

Usage: python benchmarks/optimizer.py SHARED [--time-limits 1 10 60] [--instances 100-1 ...] [--plot FILE.svg]
       python benchmarks/optimizer.py SHARED --race [--instances 100-1 ...]

SHARED holds data/instances, with reference.csv, and tools/score_organization.py. The race finds how soon `anneal`
passes the thesis's best within the guards, then gives `fast-sa` 100 times as long to do the same without them.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from matplotlib.figure import Figure

from dlorg.experiments.report import markdown_table
from dlorg.experiments.runs import best_so_far
from dlorg.optimizer.files import read_instance, write_organization
from dlorg.optimizer.solve import solve, warm_up
from dlorg.plots import to_svg

HANDICAP = 100
BASELINES = {  # columns of reference.csv, of which each instance takes the best
    "UPGMA": ["upgma"],
    "Ward": ["ward"],
    "The best of these and the thesis's methods": ["upgma", "ward", "organize_best", "sa_best", "fast_sa_best"],
    "The prototype": ["prototype_dag"],
}


class Result(NamedTuple):
    ratio: float  # of effectiveness to the thesis's best
    guarded: bool
    runtime_s: float


class Instance:
    def __init__(self, shared: Path, row: dict[str, str]) -> None:
        self.name = row.pop("instance")
        self.size = f"{self.name.split('-')[0]} tables"
        self.path = shared / "data" / "instances" / f"socrata-{self.name}.txt"
        self.scorer = shared / "tools" / "score_organization.py"
        self.reference = {key: float(value) for key, value in row.items()}
        self.target = self.reference["fast_sa_best"]

    def anneal(self, time_limit_s: float, restarts: int | None = None) -> Result:
        problem, began = read_instance(self.path), time.perf_counter()
        solution = solve(problem, time_limit_s=time_limit_s, restarts=restarts)
        runtime_s = time.perf_counter() - began
        with tempfile.NamedTemporaryFile() as file:
            write_organization(Path(file.name), solution.organization)
            score = json.loads(subprocess.check_output([sys.executable, self.scorer, self.path, file.name]))
        assert abs(score["effectiveness"] - solution.effectiveness) < 1e-4, "the scorer disagrees"
        guarded = (
            score["column_mean"] >= self.reference["ward_column_mean"]
            and score["column_median"] >= self.reference["upgma_column_median"]
            and score["column_p10"] >= 1 / score["columns"]
            and score["longest_path"] <= 3 * math.log2(score["columns"])
            and score["edges"] <= 3 * score["columns"]
        )
        return Result(score["effectiveness"] / self.target, guarded, runtime_s)


def compare(instances: list[Instance], limits: list[float], restarts: int | None, plot: Path | None) -> None:
    rows, sizes, longest, overruns = [], {}, {}, dict.fromkeys(limits, 0.0)
    for instance in instances:
        results = {limit: instance.anneal(limit, restarts) for limit in limits}
        sizes.setdefault(instance.size, []).append(results)
        longest[instance.name] = results[max(limits)].ratio * instance.target
        overruns = {limit: max(overruns[limit], results[limit].runtime_s) for limit in limits}
        rows.append(
            {"Instance": instance.name, "Thesis's best": f"{instance.target:.4f}"}
            | {f"{limit:g} s": f"{r.ratio:.2f}x{'' if r.guarded else ' (unguarded)'}" for limit, r in results.items()}
        )
        print(*rows[-1].values(), file=sys.stderr)
    means = {
        size: {limit: geometric_mean(results[limit].ratio for results in group) for limit in limits}
        for size, group in sizes.items()
    }
    for size, ratios in means.items():
        rows.append({"Instance": size, "Thesis's best": ""} | {f"{s:g} s": f"{x:.2f}x" for s, x in ratios.items()})
    print(markdown_table(rows))
    print(f"\nAt {max(limits):g} s, over each baseline:\n{markdown_table(over_baselines(instances, longest))}")
    print("\nLongest runs:", ", ".join(f"{runtime_s:.2f} s of {limit:g}" for limit, runtime_s in overruns.items()))
    if plot:
        plot.parent.mkdir(parents=True, exist_ok=True)
        plot.write_text(to_svg(draw(means)), encoding="utf-8")


def over_baselines(instances: list[Instance], effectiveness: dict[str, float]) -> list[dict[str, str]]:
    """Return the geometric mean of the ratios to each baseline, for each size of instance."""
    rows = []
    for baseline, keys in BASELINES.items():
        ratios: dict[str, list[float]] = {}
        for one in instances:
            ratios.setdefault(one.size, []).append(effectiveness[one.name] / max(one.reference[key] for key in keys))
        rows.append({"Baseline": baseline} | {size: f"{geometric_mean(group):.2f}x" for size, group in ratios.items()})
    return rows


def draw(means: dict[str, dict[float, float]]) -> Figure:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Time limit, seconds", ylabel="Effectiveness over the thesis's best")
    for size, ratios in means.items():
        (line,) = axes.plot(ratios.keys(), ratios.values(), marker="o")
        last = max(ratios)
        axes.text(1.12 * last, ratios[last], f"{size}: {ratios[last]:.2f}x", color=line.get_color(), va="center")
    axes.axhline(1, color="grey", linestyle="--")
    axes.text(min(ratios), 1.03, "The thesis: best of 15 runs of 300 s", color="grey")
    axes.set(xlim=(min(ratios) / 1.2, 3.5 * last), ylim=(0.8, None))
    axes.set_xticks(list(ratios), [f"{limit:g}" for limit in ratios])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def race(instance: Instance) -> dict[str, object]:
    limit_s = 0.02
    while not ((ours := instance.anneal(limit_s)).guarded and ours.ratio > 1):
        limit_s = 1.3 * max(limit_s, ours.runtime_s)
    allowed_s = HANDICAP * ours.runtime_s
    rival = solve(read_instance(instance.path), "fast-sa", time_limit_s=allowed_s)
    passed_s = next((at for at, value in best_so_far(rival, allowed_s) if value > instance.target), None)
    return {
        "Instance": instance.name,
        "`anneal`": f"{ours.ratio:.2f}x in {ours.runtime_s:.2f} s",
        "`fast-sa`": f"{rival.effectiveness / instance.target:.2f}x in {allowed_s:.0f} s",
        "`anneal` passes the thesis's best sooner by": f"over {HANDICAP}x"
        if passed_s is None
        else f"{passed_s / ours.runtime_s:.0f}x",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--time-limits", nargs="+", type=float, default=[1, 10, 60])
    parser.add_argument("--instances", nargs="+")
    parser.add_argument("--restarts", type=int)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--race", action="store_true")
    options = parser.parse_args()
    with (options.shared / "data" / "instances" / "reference.csv").open() as lines:
        instances = [Instance(options.shared, row) for row in csv.DictReader(lines)]
    instances = [instance for instance in instances if not options.instances or instance.name in options.instances]
    warm_up()
    if options.race:
        print(markdown_table(map(race, instances)))
    else:
        compare(instances, options.time_limits, options.restarts, options.plot)


if __name__ == "__main__":
    main()
