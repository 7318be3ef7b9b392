"""One worker's part of one round: sweeps over its territory, while the temperature falls."""

import math
import time
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from dlorg.optimizer.annealing.branch import empty_branch
from dlorg.optimizer.annealing.layout import Layout
from dlorg.optimizer.annealing.moves import sweep
from dlorg.optimizer.annealing.placing import empty_search
from dlorg.optimizer.annealing.territory import OWN
from dlorg.optimizer.annealing.tree import Tree, build_tree, read_layout, refresh
from dlorg.optimizer.guards import Guards
from dlorg.optimizer.parameters import Parameters
from dlorg.optimizer.problem import Problem

_BATCH = 128  # turns between two looks at the clock
_FEWEST_TURNS = 512  # between two refreshes, so that a tiny tree does not spend its time in Python

_AIMS = np.log([1.04, 1.2, 1.5])  # how far above each guard the weights steer


class Weights(NamedTuple):
    """The terms of the objective that adapt: one for each guard, and the price of a further listing."""

    level: float = 0.001
    median: float = 0.001
    floor: float = 0.005
    price: float = 0.001


_MOST_WEIGHT = (4.0, 1.0, 1.0)


@dataclass(frozen=True)
class Job:
    problem: Problem
    layout: Layout
    access: np.ndarray
    parameters: Parameters
    guards: Guards
    weights: Weights
    seed: int
    temperatures: tuple[float, float] = (1.0, 1.0)  # at the start and at the end
    moves: float = math.inf  # turns to take
    deadline: float = math.inf  # by `time.time()`, which processes share


@dataclass(frozen=True)
class Outcome:
    layout: Layout
    weights: Weights
    effectiveness: float
    shortfall: float  # of the guards
    moves: int
    runtime_s: float
    ended: float  # by `time.time()`

    def rank(self) -> tuple[float, float]:
        return -self.shortfall, self.effectiveness


def work(job: Job) -> Outcome:
    began, rng = time.time(), np.random.default_rng(job.seed)
    aims = {"floor_at": 1.5 * job.guards.p10, "median_at": 1.2 * max(job.guards.median, job.guards.p10)}
    settings = asdict(job.parameters) | job.weights._asdict() | aims
    tree = build_tree(job.problem, job.layout, job.access, settings)
    branch, search = empty_branch(tree), empty_search(tree)
    hot, cold = job.temperatures
    moves = 0

    def progress() -> float:
        now = time.time()
        return 1.0 if now >= job.deadline else max(moves / job.moves, (now - began) / (job.deadline - began))

    order = refresh(tree)
    while progress() < 1:
        _steer(tree, job.guards)
        turns = _list_turns(tree, order, rng)
        if not len(turns):
            break
        for first in range(0, len(turns), _BATCH):
            if (done := progress()) >= 1:
                break
            tree.knobs.temperature = hot * (cold / hot) ** done
            batch = turns[first : first + math.ceil(min(job.moves - moves, _BATCH))]
            sweep(tree, branch, search, batch, int(rng.integers(1 << 31)))
            moves += len(batch)
        order = refresh(tree)
    return Outcome(
        layout=read_layout(tree),
        weights=Weights(*(float(tree.knobs[name]) for name in Weights._fields)),
        effectiveness=float(1 - tree.missed.mean()),
        shortfall=job.guards.shortfall(tree.columns["found"]),
        moves=moves,
        runtime_s=time.time() - began,
        ended=time.time(),
    )


def _list_turns(tree: Tree, order: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The nodes to move before the next refresh. Depth-first order keeps what they touch in the CPU's cache."""
    movable = tree.nodes["access"][tree.nodes["parent"][order]] >= OWN
    mine = order[movable]
    if not len(mine):
        return mine
    return np.resize(np.roll(mine, rng.integers(len(mine))), max(len(mine), _FEWEST_TURNS, len(order) // 10))


def _steer(tree: Tree, guards: Guards) -> None:
    """Raise the weight of each guard that is at risk, and let the others fall back."""
    lacking = _AIMS - guards.margins(tree.columns["found"])
    for name, lack, least, most in zip(Weights._fields, lacking, Weights(), _MOST_WEIGHT, strict=False):
        tree.knobs[name] = np.clip(tree.knobs[name] * np.exp(np.clip(4 * lack, -0.15, 0.7)), least, most)
