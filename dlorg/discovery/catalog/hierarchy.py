"""A hierarchy of tables, such as the UPGMA tree, and how it is cut into the entries of a page."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dlorg.discovery.catalog.items import Items, Numbers
from dlorg.embed.base import unit

if TYPE_CHECKING:  # these load Numba, which an update or a search has no time for
    from dlorg.optimizer.organization import Organization
    from dlorg.optimizer.problem import Problem

DIM, BASIS_SAMPLE, BATCH = 64, 4_000, 5_000
EXACT_LIMIT = 3_000  # tables; past it, UPGMA works in blocks, so that its time grows no faster than the lake


class Hierarchy(NamedTuple):
    """The tables in the order of a walk through the tree, which any set of them can be cut by."""

    places: Numbers  # [tables]: each one's place in that order
    gaps: np.ndarray  # [tables]: how far up the tree the table at each place meets the next one

    @classmethod
    def of(cls, organization: "Organization", problem: "Problem") -> "Hierarchy":
        """A table stands where the walk first meets its weightiest column."""
        by_weight = np.lexsort((-problem.norms, problem.table_of))
        leading = by_weight[np.unique(problem.table_of[by_weight], return_index=True)[1]]
        table_at = dict(zip(leading.tolist(), range(problem.tables), strict=True))
        places, gaps = np.zeros(problem.tables, np.intp), np.zeros(problem.tables)
        stack, seen, count, highest = [(organization.root, 0)], set(), 0, 0
        while stack:
            state, depth = stack.pop()
            highest = min(highest, depth)
            if state in seen:
                continue
            seen.add(state)
            if state in table_at:
                places[table_at[state]], gaps[count - 1] = count, -highest
                count, highest = count + 1, organization.states
            stack += [(child, depth + 1) for child in organization.children.of(state)[::-1].tolist()]
        return cls(places, gaps)

    def cut(self, tables: Sequence[int], page_size: int) -> tuple[list[Numbers], Numbers]:
        """Return the largest branches, and what is left over, as positions in `tables`.

        The largest branch is split until there is one for each entry. A linkage tree sheds its outliers one by one, so
        twigs are pooled instead of being given an entry each.
        """
        order = np.argsort(self.places[tables])
        gaps = np.maximum.reduceat(self.gaps, self.places[tables][order])[:-1]
        wanted = min(page_size, max(2, math.ceil(len(tables) / (0.7 * page_size))))
        least = max(2, len(tables) // (4 * page_size))
        spans, left = [(0, len(tables))], list[int]()
        while len(spans) < 2 or len(spans) + bool(left) < wanted:
            first, end = max(spans, key=lambda span: span[1] - span[0])
            if end - first < 2:
                break
            widest = first + 1 + np.flatnonzero(gaps[first : end - 1] == gaps[first : end - 1].max())
            middle = int(widest[np.abs(widest - (first + end) / 2).argmin()])
            halves = sorted([(first, middle), (middle, end)], key=lambda span: span[1] - span[0])
            spans.remove((first, end))
            if halves[0][1] - halves[0][0] < least and page_size > 2 and (left or len(spans) + 2 <= page_size):
                left += range(*halves.pop(0))
            spans += halves
            if len(left) > len(tables) // 3:
                break
        return [order[first:end] for first, end in spans], order[left]


def problem_of(items: Items) -> "Problem":
    """Return the tables as a problem of one column each, in the lake's main directions."""
    from dlorg.optimizer.problem import Problem

    tables = range(len(items.ids))
    sample = items.directions(tables[:: math.ceil(len(tables) / BASIS_SAMPLE)])
    basis = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :DIM]
    vectors = unit(np.vstack([items.directions(tables[first : first + BATCH]) @ basis for first in tables[::BATCH]]))
    vectors[~vectors.any(axis=1), 0] = 1
    return Problem(vectors, np.arange(len(tables)))
