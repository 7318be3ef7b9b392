"""The part of an index that one reader may see, and the statistics of that part alone."""

from collections.abc import Collection
from functools import cached_property, lru_cache

import numpy as np

from dlorg.discovery.index.arrays import Array, Ids, Mask, Scores
from dlorg.discovery.index.contents import Contents

LEAD_MARGIN = 0.05
FEW_IDS = 100  # are looked up one by one, which spares reading all ids


class Scope:
    """Everything here is worked out once, when it is first needed, and serves all of the reader's queries."""

    def __init__(
        self, contents: Contents, visible: Collection[str] | None, personal: bool, not_copies: Collection[str]
    ) -> None:
        self.contents, self.personal = contents, personal
        self.tables: Mask = contents.live if visible is None else self.mark(visible)
        self.size = int(self.tables.sum())
        self.mark_filter = lru_cache(maxsize=8)(self.mark)  # a reader pages through hits under one filter
        self._alone = self.mark(not_copies)
        self.is_copy: Mask = contents.tables["is_copy"] & ~self._alone

    def mark(self, ids: Collection[str]) -> Mask:
        """Return a mask of the tables that have these ids."""
        number_of = self.contents.number_of if len(ids) <= FEW_IDS else self.contents.numbers.get
        mask = np.zeros(len(self.contents.live), bool)
        mask[[table for table in map(number_of, ids) if table is not None]] = True
        return mask

    @cached_property
    def columns(self) -> Mask:
        """The columns whose names the reader may see."""
        return np.repeat(self.tables, self.contents.widths)

    @cached_property
    def readable(self) -> Mask:
        """The columns whose values the reader may see."""
        return self.columns if self.personal else self.columns & ~self.contents.columns["personal"]

    @cached_property
    def family(self) -> Ids:
        """A number that the members of a family share, and so do those of a collection."""
        return self._number_groups(self.contents.tables["family"])

    @cached_property
    def twin(self) -> Ids:
        """A number that the members of a family share if they have the same values, and those of a collection."""
        return self._number_groups(self.contents.tables["twin"])

    def system_of(self, table: int) -> Ids:
        """Return the reader's tables in the same database or folder as this one."""
        systems = self.contents.tables["system"]
        return np.flatnonzero((systems == systems[table]) & self.tables)

    def count_headers(self, hashes: Array) -> Ids:
        """Return how many of the reader's columns have each of these headers."""
        return self._headers.searchsorted(hashes, "right") - self._headers.searchsorted(hashes)

    def best_of(self, groups: Ids, tables: Ids, scores: Scores) -> Ids:
        """Return the best of these tables in each group. A copy beats its family's lead only if clearly better."""
        alone, tables = tables[~self._is_grouped[tables]], tables[self._is_grouped[tables]]
        own = np.round(scores[tables].astype(np.float64), 5) + self.contents.tie_breaks[tables]
        own -= LEAD_MARGIN * self.is_copy[tables]
        best = np.full(len(groups), -np.inf)
        np.maximum.at(best, groups[tables], own)
        return np.concatenate([alone, tables[own == best[groups[tables]]]])

    def top(self, tables: Ids, scores: Scores, k: int) -> Ids:
        """Return the k best of these tables, the best first."""
        own = -np.round(scores[tables].astype(np.float64), 5) - self.contents.tie_breaks[tables]
        chosen = np.argpartition(own, k)[:k] if 0 <= k < len(tables) else np.arange(len(tables) if k > 0 else 0)
        return tables[chosen[np.argsort(own[chosen])]]

    @cached_property
    def _is_grouped(self) -> Mask:
        return np.bincount(self.family)[self.family] > 1

    @cached_property
    def _headers(self) -> Array:
        return np.sort(self.contents.columns["header"][self.columns])

    def _number_groups(self, hashes: Array) -> Ids:
        tables = self.contents.tables
        hashes = np.where(self._alone, tables["id_hash"], hashes)
        return np.unique(np.where(tables["collection"] > 0, tables["collection"], hashes), return_inverse=True)[1]
