"""Algorithm 3.1: restart a search from one organization, on every core, and keep the best."""

import itertools
import math
import time
from dataclasses import dataclass

import numpy as np

from dlorg.cores import cores
from dlorg.optimizer.linkage import upgma
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Restart, Solution
from dlorg.optimizer.thesis.dag import Columns, Dag, as_organization, build_dag, columns_of
from dlorg.optimizer.thesis.moves import FIRST_LEVEL
from dlorg.optimizer.thesis.searches import Search
from dlorg.parallel import Parallel, in_threads

DEFAULT_RESTARTS = 32  # when no time limit ends the search
_SEEDS_PER_RUN = 10**9  # so that two runs share no restart


@dataclass(frozen=True)
class _Share:
    """The restarts of one worker. A job for each would cost more to schedule than to run."""

    search: Search
    columns: Columns
    start: Dag
    seeds: range
    moves: int | None
    began: float  # by time.time(), the one clock that workers on other machines share
    deadline: float


def multistart(
    problem: Problem,
    search: Search,
    *,
    start: Organization | None = None,
    time_limit_s: float | None = None,
    moves: int | None = None,
    seed: int = 0,
    restarts: int | None = None,
    parallel: Parallel | None = None,
) -> Solution:
    """Stop after `restarts`, or at the time limit. `moves` caps each restart. The start is UPGMA's tree by default.

    With no time limit the result depends on the seed alone, whatever the number of cores.
    """
    began = time.time()
    deadline = math.inf if time_limit_s is None else began + time_limit_s
    start = start or upgma(problem)
    columns = columns_of(problem)
    dag = build_dag(columns, start)
    count = restarts or (DEFAULT_RESTARTS if time_limit_s is None else _SEEDS_PER_RUN)
    seeds = range(seed * _SEEDS_PER_RUN, seed * _SEEDS_PER_RUN + (count if dag.depth >= FIRST_LEVEL else 1))
    workers = min(cores(), len(seeds))
    shares = [_Share(search, columns, dag, seeds[i::workers], moves, began, deadline) for i in range(workers)]
    outcomes = (parallel or in_threads)(run_restarts, shares)
    best = max(outcomes, key=lambda outcome: max(map(_rank, outcome.restarts)))
    everyone = sorted((restart for outcome in outcomes for restart in outcome.restarts), key=lambda r: r.seed)
    return Solution(best.organization, best.effectiveness, tuple(everyone))


def run_restarts(share: _Share) -> Solution:
    """Only the best organization is kept, so memory does not grow with the number of restarts."""
    best, restarts = share.start, []
    for seed in share.seeds:
        found, restart = _restart(share, seed)
        restarts.append(restart)
        if found.effectiveness > best.effectiveness:
            best = found
        if time.time() >= share.deadline:
            break
    return Solution(as_organization(best, len(share.columns.units)), best.effectiveness, tuple(restarts))


def _restart(share: _Share, seed: int) -> tuple[Dag, Restart]:
    began = now = time.time()
    best, moves = share.start, 0
    trace = [(began - share.began, best.effectiveness)]
    walk = itertools.islice(share.search.walk(share.columns, share.start, np.random.default_rng(seed)), share.moves)
    while now < share.deadline and (dag := next(walk, None)) is not None:
        now, moves = time.time(), moves + 1
        if dag.effectiveness > best.effectiveness:
            best = dag
            trace.append((now - share.began, best.effectiveness))
    return best, Restart(seed, best.effectiveness, moves, now - began, tuple(trace))


def _rank(restart: Restart) -> tuple[float, int]:
    return restart.effectiveness, -restart.seed
