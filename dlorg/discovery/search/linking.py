"""Lift the tables that belong with the best hits: those of the same database or folder, and those that join them."""

from collections.abc import Callable
from itertools import combinations

from dlorg.discovery.index.arrays import Ids, Scores
from dlorg.discovery.index.scope import Scope

SEEDS = 3  # the best hits whose joins are followed
SEED_MARGIN = 0.3  # of the best score, within which a hit is still a seed
SYSTEM_TABLES = 100  # a folder of more is no system that was designed as one
NEIGHBOUR_PULL, BRIDGE_PULL = 0.55, 0.9  # the share of the gap to a hit's score that a table makes up

Neighbours = Callable[[int], frozenset[int]]


def lift_linked(scope: Scope, neighbours: Neighbours, best: Ids, scores: Scores) -> dict[int, list[int]]:
    """Raise the scores of the tables that join the best hits, and return each such table with those hits.

    A table that joins two hits which do not join each other is needed to use them together, so it nearly catches up.
    """
    own = scores.copy()
    floor = own[best[0]] * (1 - SEED_MARGIN) if len(best) else 0
    seeds = [table for table in best[:SEEDS].tolist() if own[table] >= floor]
    joined = {seed: neighbours(seed) for seed in seeds if 1 < len(scope.system_of(seed)) <= SYSTEM_TABLES}
    lifted: dict[int, list[int]] = {}

    def lift(table: int, hits: list[int], pull: float) -> None:
        score = own[table] + pull * (own[hits].min() - own[table])
        if score > scores[table]:
            scores[table], lifted[table] = score, hits

    for seed, tables in joined.items():
        for table in tables:
            lift(table, [seed], NEIGHBOUR_PULL)
    for first, second in combinations(joined, 2):
        if second not in joined[first] and scope.family[first] != scope.family[second]:
            for table in joined[first] & joined[second]:
                lift(table, [first, second], BRIDGE_PULL)
    return lifted
