"""The thesis's two baselines: no structure at all, and the structure that the tables' tags give (section 4.3.3)."""

import numpy as np

from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem

_UNTAGGED = -1


def flat(problem: Problem) -> Organization:
    """Every column under the root."""
    return Organization(np.array([(problem.columns, column) for column in range(problem.columns)]), problem.columns)


def by_tags(problem: Problem) -> Organization:
    """The root, a state for each tag, and under it the columns of its tables. Untagged tables share one state."""
    tags = problem.tags or ((),) * problem.tables
    root = problem.columns
    states: dict[int, int] = {}
    edges = [
        (states.setdefault(tag, root + 1 + len(states)), column)
        for column, table in enumerate(problem.table_of)
        for tag in dict.fromkeys(tags[table] or (_UNTAGGED,))
    ]
    return Organization(np.array(edges + [(root, state) for state in states.values()]), problem.columns)
