"""Anneal one tree with several workers, in rounds."""

import math
import time
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from dlorg.optimizer.annealing.layout import Layout, measure_shape, roll_up, to_organization, top_down, unroll
from dlorg.optimizer.annealing.territory import divide, merge, whole
from dlorg.optimizer.annealing.worker import Job, Outcome, Weights, work
from dlorg.optimizer.guards import path_limit
from dlorg.parallel import Parallel

_MOST_ROUNDS = 24
_SHORTEST_ROUND_S = 0.15
_LAST_SHARE = 0.05  # of the effort: the workers each polish the whole tree, and the best wins
_QUIET_ROUNDS, _NO_CHANGE = 4, 1.001
_REPAIRS = 8
_SMALLEST_SHARED = 100  # columns a worker


@dataclass
class Team:
    """Workers that take `job` from round to round. `history` has each round's outcomes."""

    job: Job
    workers: int
    parallel: Parallel
    rng: np.random.Generator
    history: list[list[Outcome]] = field(default_factory=list)

    def compete(self, **changes: Any) -> None:
        """Every worker anneals the whole tree, and all go on from the best."""
        best = max(self._run([whole(self.job.layout)] * self.workers, changes), key=Outcome.rank)
        self.job = replace(self.job, layout=best.layout, weights=best.weights)

    def cooperate(self, **changes: Any) -> None:
        """Every worker anneals its own territory, and all go on from the merger."""
        if self.workers == 1 or self.job.problem.columns < _SMALLEST_SHARED * self.workers:
            self.compete(**changes)
            return
        owners, accesses = divide(self.job.layout, self.workers, self.rng)
        outcomes = self._run(accesses, changes)
        layout = _within_path_limit(merge([outcome.layout for outcome in outcomes], owners), self.job.problem.columns)
        weights = Weights(*np.exp(np.log([outcome.weights for outcome in outcomes]).mean(axis=0)))
        self.job = replace(self.job, layout=layout, weights=weights)

    def best(self) -> Outcome:
        """Of all rounds. A worker's outcome is a whole tree, even when it worked on a part."""
        return max(chain.from_iterable(self.history), key=Outcome.rank)

    def is_frozen(self) -> bool:
        """Whether the last few rounds have changed next to nothing."""
        recent = [outcomes[0].effectiveness for outcomes in self.history[-_QUIET_ROUNDS:]]
        return len(recent) == _QUIET_ROUNDS and max(recent) < _NO_CHANGE * min(recent)

    def _run(self, accesses: list[np.ndarray], changes: dict) -> list[Outcome]:
        jobs = [replace(self.job, access=mine, seed=int(self.rng.integers(1 << 62)), **changes) for mine in accesses]
        self.history.append(list(self.parallel(work, jobs)))
        return self.history[-1]


def cool(team: Team, moves: float, deadline: float, *, until_frozen: bool) -> None:
    """Cool from hot to cold within `moves` for each worker and by `deadline`."""
    began, parameters, columns = time.time(), team.job.parameters, team.job.problem.columns
    affordable = (
        moves / (2 * columns) if moves < math.inf else (deadline - began) / max(_SHORTEST_ROUND_S, columns / 2e4)
    )
    rounds = int(np.clip(affordable, 1, _MOST_ROUNDS))
    marks = [*np.linspace(0, 1 - _LAST_SHARE, rounds + 1), 1.0]

    def stretch(first: float, last: float) -> dict[str, Any]:
        temperatures = tuple(parameters.hot * (parameters.cold / parameters.hot) ** mark for mark in (first, last))
        return {
            "temperatures": temperatures,
            "moves": moves * (last - first),
            "deadline": began + (deadline - began) * last,
        }

    for first, last in pairwise(marks[:-1]):
        if time.time() < began + (deadline - began) * last:
            team.cooperate(**stretch(first, last))
        if until_frozen and first > 0.5 and team.is_frozen():
            break
    team.compete(**stretch(*marks[-2:]))


def repair(team: Team, deadline: float) -> None:
    """Sweep on, cold, while a guard is broken: its weight rises with every sweep."""
    cold, sweep = team.job.parameters.cold, 3 * team.job.problem.columns
    for attempt in range(_REPAIRS):
        if not team.best().shortfall or time.time() >= deadline:
            break
        team.compete(temperatures=(cold, cold), moves=sweep * (1 + attempt), deadline=deadline)


def _within_path_limit(layout: Layout, columns: int) -> Layout:
    """One worker may have deepened a subtree while another moved it down."""
    if measure_shape(layout.children, top_down(layout.children))[1] <= path_limit(columns):
        return layout
    return roll_up(unroll(to_organization(layout, columns)), columns)
