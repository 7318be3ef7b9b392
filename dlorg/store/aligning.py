"""Find which columns of two tables may correspond, from rows that have rare values in common."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dlorg.store.row_samples import Block, among, scramble

COMPARED_CELLS = 1_000_000  # bounds the pairs of rows that are compared in full
RARE_VALUES_PER_ROW = 3
VOTING_PAIRS = 48
ALIGNMENTS = 6


class Alignment(NamedTuple):
    """Corresponding columns, by position in the table and in the restricted one."""

    ours: tuple[int, ...]
    theirs: tuple[int, ...]

    def only(self, kept: list[bool]) -> "Alignment":
        return Alignment(*(tuple(column for column, keep in zip(side, kept, strict=True) if keep) for side in self))


def propose_alignments(table: Block, restricted: Block, shared: np.ndarray) -> Iterator[Alignment]:
    """Yield ways to pair the columns. `shared` marks the table's cells whose values the restricted one has."""
    ours, theirs, patterns = _closest_rows(table.cells, restricted.cells, shared)
    first_of_pattern = np.sort(np.unique(patterns, return_index=True)[1])[:ALIGNMENTS]

    def equal_cells(pairs: slice | np.ndarray) -> np.ndarray:
        rows = table.cells[ours[pairs], :, None]
        return (rows == restricted.cells[theirs[pairs], None, :]) & (rows != 0)

    same_name = table.names[:, None] == restricted.names
    votes = equal_cells(slice(VOTING_PAIRS)).sum(axis=0) + same_name
    for equal in equal_cells(first_of_pattern):
        yield _assign((votes + 1) * equal)
    yield _assign(scramble(table.cells).sum(axis=0)[:, None] == scramble(restricted.cells).sum(axis=0))
    # A table of a few codes, such as a survey's answers, has no rare values to go by.
    yield _assign(same_name & np.reshape(shared.any(axis=0), (-1, 1)))
    if len(table.names) == len(restricted.names) and shared.all(axis=1).any():
        yield _assign(np.eye(len(table.names)))


def _closest_rows(ours: np.ndarray, theirs: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pair rows that share a rare value, the most alike first. Also return a hash of the columns that each shares."""
    width = theirs.shape[1]
    order = np.argsort(theirs, axis=None, kind="stable")
    values, starts, counts = np.unique(theirs.ravel()[order], return_index=True, return_counts=True)
    rows = np.flatnonzero(shared.any(axis=1))
    places = np.searchsorted(values, ours[rows]).clip(max=len(values) - 1)
    rarest = np.argsort(np.where(shared[rows], counts[places], theirs.size + 1), axis=1)[:, :RARE_VALUES_PER_ROW]
    usable = np.take_along_axis(shared[rows], rarest, axis=1)
    rows, places = rows[np.nonzero(usable)[0]], np.take_along_axis(places, rarest, axis=1)[usable]

    by_promise = np.lexsort((-shared.sum(axis=1)[rows], counts[places]))
    most_pairs = min(COMPARED_CELLS // width, RARE_VALUES_PER_ROW * len(ours) + 100)
    by_promise = by_promise[: 1 + np.searchsorted(counts[places[by_promise]].cumsum(), most_pairs)]
    rows, places = rows[by_promise], places[by_promise]
    sizes = counts[places]
    offsets = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    pairs = np.unique(np.repeat(rows, sizes) * len(theirs) + order[np.repeat(starts[places], sizes) + offsets] // width)
    our_rows, their_rows = np.divmod(pairs, len(theirs))

    row_and_value = (np.nonzero(shared)[0] << 32) | ours[shared]
    in_our_row = among((our_rows[:, None] << 32) | theirs[their_rows], row_and_value)
    rarity = np.log2(1 + len(theirs) / counts[np.searchsorted(values, theirs)])
    best = np.argsort(-(in_our_row * rarity[their_rows]).sum(axis=1), kind="stable")
    return our_rows[best], their_rows[best], (in_our_row[best] * scramble(np.arange(1, width + 1))).sum(axis=1)


def _assign(scores: np.ndarray) -> Alignment:
    """Pair each column with at most one other, the highest positive scores first."""
    ours, theirs = np.nonzero(scores)
    best = np.argsort(-scores[ours, theirs].astype(float), kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for our, their in zip(ours[best].tolist(), theirs[best].tolist(), strict=True):
        if our not in pairs and their not in taken:
            pairs[our] = their
            taken.add(their)
    return Alignment(tuple(sorted(pairs)), tuple(pairs[our] for our in sorted(pairs)))
