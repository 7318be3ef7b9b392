"""Time the optimizer on generated lakes.

Usage: python benchmarks/optimizer_scale.py WORK COLUMNS [--dim 100] [--time-limit S]

  upgma    the exact tree beside SciPy's
  blocks   the linkage trees from blocks beside the exact ones
  anneal   the UPGMA tree and the search
"""

import argparse
import resource
import time
from collections.abc import Callable
from typing import Any

from generate_instance import generate

from dlorg.optimizer.evaluate import evaluate
from dlorg.optimizer.guards import edge_limit, path_limit
from dlorg.optimizer.linkage import upgma, ward
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solve import solve, warm_up


def timed(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    began = time.perf_counter()
    result = function(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{name}: {time.perf_counter() - began:.1f} s, peak memory so far {peak:.2f} GB", flush=True)
    return result


def against_scipy(problem: Problem, _: float | None) -> None:
    from scipy.cluster.hierarchy import linkage

    timed("dlorg", upgma, problem, problem.columns)
    timed("SciPy", linkage, problem.vectors, "average", "cosine")


def blocks(problem: Problem, _: float | None) -> None:
    for linkage in (upgma, ward):
        for name, limit in (("exact", problem.columns), ("blocks", problem.columns - 1)):
            tree = timed(f"{linkage.__name__}, {name}", linkage, problem, limit)
            print(f"  effectiveness {evaluate(problem, tree).effectiveness:.4f}")


def anneal(problem: Problem, time_limit_s: float | None) -> None:
    start = timed("UPGMA", upgma, problem)
    solution = timed("Search", solve, problem, start=start, time_limit_s=time_limit_s)
    before, after = evaluate(problem, start), evaluate(problem, solution.organization)
    print(f"  effectiveness {after.effectiveness:.4f}, {after.effectiveness / before.effectiveness:.2f}x UPGMA's")
    print(f"  longest path {after.longest_path} of {path_limit(after.columns)}", end=", ")
    print(f"edges {after.edges:,} of {edge_limit(after.columns):,}, p10 {after.column_p10 * after.columns:.1f} / n")


if __name__ == "__main__":
    works = {"upgma": against_scipy, "blocks": blocks, "anneal": anneal}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", choices=works)
    parser.add_argument("columns", type=int)
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--time-limit", type=float)
    options = parser.parse_args()
    warm_up()
    works[options.work](generate(options.columns, options.dim), options.time_limit)
