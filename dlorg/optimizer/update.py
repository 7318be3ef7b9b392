"""Carry an organization over to a changed lake, and anneal only around the changes."""

import math

import numpy as np

from dlorg.optimizer.annealing.layout import NONE, Row, roll_up, to_organization, unroll
from dlorg.optimizer.annealing.rounds import Team, repair
from dlorg.optimizer.annealing.territory import whole
from dlorg.optimizer.annealing.worker import Job, Weights
from dlorg.optimizer.baselines import find_baselines
from dlorg.optimizer.guards import Guards
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.parameters import Parameters
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solution import Solution
from dlorg.optimizer.solve import solve
from dlorg.parallel import in_threads

_MOVES_A_CHANGE = 200
_FEWEST_MOVES = 2_000
_MOST_MOVES_A_COLUMN = 20
_EFFORT = 170  # as exact as a long search: rougher moves wear a good tree down, update by update
_STAY = 0.0001  # the gain that a move must bring
_PRICE = 0.0002  # of a further listing, at first: low, so that the published ones stay
_MOST_GUARDED = 10_000  # columns; past this, the linkage trees behind two guards would cost more than the update
_BLOCK = 1 << 22  # cosines held at a time


def update(problem: Problem, previous: Organization, old_column: np.ndarray, seed: int = 0) -> Solution:
    """`old_column` gives each column's number in `previous`, or -1 for a new one. A seed fixes the result."""
    columns, kept, new = problem.columns, np.flatnonzero(old_column != NONE), np.flatnonzero(old_column == NONE)
    if len(kept) < 3:
        return solve(problem, seed=seed, restarts=1)
    rename = np.full(previous.columns, NONE)
    rename[old_column[kept]] = kept
    row = unroll(previous)
    row = Row(rename[row.listed], row.gaps)
    focus = np.union1d(new, _bereaved(row))
    layout = roll_up(_insert(row, new, _nearest(problem, new, kept)), columns)

    changes = len(new) + previous.columns - len(kept)
    moves = max(_FEWEST_MOVES, min(_MOVES_A_CHANGE * changes, _MOST_MOVES_A_COLUMN * columns))
    guards = find_baselines(problem).guards if columns <= _MOST_GUARDED else Guards(0, 0, 1 / columns)
    parameters = Parameters().for_effort(_EFFORT)
    job = Job(problem, layout, whole(layout), parameters, guards, Weights(price=_PRICE), seed)
    team = Team(job, 1, in_threads, np.random.default_rng(seed))
    team.compete(temperatures=(parameters.hot, parameters.cold), moves=moves, focus=focus, stay=_STAY)
    repair(team, math.inf)
    best = team.best()
    return Solution(to_organization(best.layout, columns), best.effectiveness)


def _bereaved(row: Row) -> np.ndarray:
    """The columns that stood next to one that is gone."""
    gone = row.listed == NONE
    return row.listed[~gone & (np.roll(gone, 1) | np.roll(gone, -1))]


def _nearest(problem: Problem, new: np.ndarray, kept: np.ndarray) -> np.ndarray:
    units, rows = problem.units[kept], max(16, _BLOCK // len(kept))
    nearest = np.zeros(len(new), np.int64)
    for first in range(0, len(new), rows):
        nearest[first : first + rows] = (problem.units[new[first : first + rows]] @ units.T).argmax(axis=1)
    return kept[nearest]


def _insert(row: Row, columns: np.ndarray, hosts: np.ndarray) -> Row:
    """List each column beside the first listing of its host."""
    listed, firsts = np.unique(row.listed, return_index=True)
    places = firsts[np.searchsorted(listed, hosts)]
    return Row(np.insert(row.listed, places + 1, columns), np.insert(row.gaps, places, row.gaps.max() + 1))
