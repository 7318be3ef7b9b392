"""The one entrance to every method."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from dlorg.errors import DlorgError
from dlorg.optimizer.anneal import anneal
from dlorg.optimizer.evaluate import evaluate
from dlorg.optimizer.linkage import upgma
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.parameters import Parameters
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Solution
from dlorg.parallel import Parallel, in_threads

VERSION = 2
METHODS = ("anneal", "flat", "tags", "upgma", "organize", "sa", "fast-sa")


def solve(
    problem: Problem,
    method: str = "anneal",
    *,
    start: Organization | None = None,
    time_limit_s: float | None = None,
    moves: int | None = None,
    seed: int = 0,
    restarts: int | None = None,
    parallel: Parallel | None = None,
    parameters: Mapping[str, float] | None = None,
) -> Solution:
    """Organize the problem's columns.

    The time limit covers the start and all restarts, but not compiling; `moves` bounds each restart. With no time
    limit, the same seed, moves and restarts give the same result. `parameters` overrides the method's settings by name.
    """
    _check_method(method)
    if time_limit_s is not None and not 0 < time_limit_s < math.inf:
        raise DlorgError(f"the time limit is {time_limit_s}; give a positive number of seconds")
    for name, value, least in (("seed", seed, 0), ("number of moves", moves, 0), ("number of restarts", restarts, 1)):
        if value is not None and value < least:
            raise DlorgError(f"the {name} is {value}; give at least {least}")
    if time_limit_s is not None:
        warm_up(method)
    if method == "upgma":
        tree = upgma(problem)
        return Solution(tree, evaluate(problem, tree).effectiveness)
    effort: dict = {"start": start, "time_limit_s": time_limit_s, "moves": moves, "seed": seed, "restarts": restarts}
    if method == "anneal":
        return anneal(problem, Parameters.override(parameters or {}), parallel=parallel or in_threads, **effort)
    from dlorg.optimizer.thesis import solve_thesis

    return solve_thesis(problem, method, parallel=parallel or in_threads, parameters=parameters or {}, **effort)


@cache
def warm_up(method: str = "anneal") -> None:
    """Compile the method's kernels, or load them from the cache, so that no time limit pays for that."""
    _check_method(method)
    if method in ("anneal", "upgma"):
        vectors = np.random.default_rng(0).random((12, 4))
        vectors[1] = vectors[0]
        solve(Problem(vectors, np.arange(12) // 2), method, moves=10, restarts=1)
    else:
        from dlorg.optimizer import thesis

        thesis.warm_up()


def _check_method(method: str) -> None:
    if method not in METHODS:
        raise DlorgError(f"there is no method {method!r}; choose one of {', '.join(METHODS)}")
