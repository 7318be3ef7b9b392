"""The `anneal` method from end to end: start, choose the effort, cool, and report."""

import math
import time
from functools import partial
from itertools import accumulate

import numpy as np

from dlorg.cores import cores
from dlorg.optimizer.annealing.bisection import bisect
from dlorg.optimizer.annealing.layout import Layout, Row, roll_up, to_organization, unroll
from dlorg.optimizer.annealing.rounds import Team, cool, repair
from dlorg.optimizer.annealing.territory import whole
from dlorg.optimizer.annealing.worker import Job, Outcome, Weights
from dlorg.optimizer.baselines import Scored, find_baselines, score
from dlorg.optimizer.evaluate import evaluate
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.parameters import Parameters
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Restart, Solution
from dlorg.parallel import Parallel, in_threads

_MOST_NUMBERS = 10**8  # columns times dimensions, of which a worker holds 4.5 copies
_MOVE_S = 60e-6  # a rough figure, which only tells a short search from a long one
_WRAPPING_UP = 0.2  # of the time that the start took: kept for the last refresh and the evaluation
_GRACE = 0.05  # of the time limit: how far past it a broken guard may be repaired


def anneal(
    problem: Problem,
    parameters: Parameters,
    *,
    start: Organization | None,
    time_limit_s: float | None,
    moves: int | None,
    seed: int,
    restarts: int | None,
    parallel: Parallel,
) -> Solution:
    began, columns, searched = time.time(), problem.columns, _project(problem)
    rng = np.random.default_rng(seed)
    row, trees = in_threads(lambda build: build(searched), [partial(bisect, rng=rng), find_baselines])
    given = [score(searched, start)] if start else []
    if columns <= 2:
        tree, result = trees.ward
        return Solution(tree, result.effectiveness, (Restart(seed, result.effectiveness, 0, 0.0, ()),))
    layout, first = _first_layout(searched, row, given)

    limit_s, workers = time_limit_s or math.inf, restarts or _default_workers(columns)
    deadline = began + limit_s - _WRAPPING_UP * (time.time() - began)
    unbounded = moves is None and time_limit_s is None
    budget = _default_moves(searched) if unbounded else math.inf if moves is None else max(moves, 1)
    expected = min(budget, max(deadline - time.time(), 0) / (_MOVE_S * _move_cost(searched)))
    parameters = parameters.for_effort(workers * expected / columns)
    job = Job(searched, layout, whole(layout), parameters, trees.guards, Weights(), seed)
    team = Team(job, workers, parallel, rng)
    cool(team, budget, deadline, until_frozen=unbounded)
    repair(team, deadline + _GRACE * limit_s)

    found = score(searched, to_organization(team.best().layout, columns))
    best, result = max([found, *given, trees.ward, trees.upgma], key=lambda scored: scored.rank(trees.guards))
    result = result if searched is problem else evaluate(problem, best)
    records = [_report(rounds, seed + i, began, first) for i, rounds in enumerate(zip(*team.history, strict=True))]
    return Solution(best, result.effectiveness, tuple(records))


def _move_cost(problem: Problem) -> float:
    """The time that a move takes, relative to one in 100 dimensions."""
    return 0.6 + problem.vectors.shape[1] / 250


def _default_moves(problem: Problem) -> int:
    """For each worker. Small lakes can afford many moves a column, and large ones gain most from the first few."""
    return int(problem.columns * np.clip(2400 / math.sqrt(problem.columns) / _move_cost(problem), 3, 120))


def _default_workers(columns: int) -> int:
    """Each holds a copy of the tree."""
    return min(cores(), 4 if columns <= 200_000 else 2)


def _project(problem: Problem) -> Problem:
    """A problem too large for memory is searched along its main directions."""
    dim = max(32, _MOST_NUMBERS // problem.columns)
    if problem.vectors.shape[1] <= dim:
        return problem
    sample = slice(None, None, 1 + problem.columns // 50_000)
    units = problem.vectors[sample] / problem.norms[sample, None]
    vectors = problem.vectors @ np.linalg.eigh(units.T @ units)[1][:, -dim:]
    lost = ~vectors.any(axis=1)
    vectors[lost, 0] = problem.norms[lost]
    return Problem(vectors, problem.table_of)


def _first_layout(problem: Problem, row: Row, given: list[Scored]) -> tuple[Layout, float]:
    """The tree from bisection, unless the given one is more effective even when cut to the limit on paths."""

    def fit(row: Row) -> tuple[Layout, float]:
        layout = roll_up(row, problem.columns)
        return layout, evaluate(problem, to_organization(layout, problem.columns)).effectiveness

    own = fit(row)
    rivals = [fit(unroll(tree)) for tree, result in given if result.effectiveness > own[1]]
    return max([own, *rivals], key=lambda fitted: fitted[1])


def _report(rounds: tuple[Outcome, ...], seed: int, began: float, first: float) -> Restart:
    """One worker's record. Its trace follows its best tree within the guards."""
    guarded = [outcome for outcome in rounds if not outcome.shortfall] or [rounds[-1]]
    moments = [rounds[0].ended - rounds[0].runtime_s, *(outcome.ended for outcome in guarded)]
    values = [min(first, guarded[0].effectiveness), *(outcome.effectiveness for outcome in guarded)]
    return Restart(
        seed=seed,
        effectiveness=max(values),
        moves=sum(outcome.moves for outcome in rounds),
        runtime_s=sum(outcome.runtime_s for outcome in rounds),
        trace=tuple(zip([moment - began for moment in moments], accumulate(values, max), strict=True)),
    )
