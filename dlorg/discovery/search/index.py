"""Open an index, and answer one reader's searches and questions about relations."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from dlorg.discovery.index.contents import Contents
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.segment import VERSION
from dlorg.discovery.relations.joins import Joins
from dlorg.discovery.relations.scorer import load_scorer
from dlorg.discovery.relations.unions import find_unions
from dlorg.discovery.search.ranking import Ranking
from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.errors import DlorgError
from dlorg.records.datasets import Notes
from dlorg.records.discovery import Hit, IndexManifest, Joinable, Related, Unionable
from dlorg.settings.search import SearchSettings

MAX_QUERY_CHARS = 1_000


class Index:
    """An index and its readers are read-only, and safe to share between threads."""

    def __init__(self, manifest: IndexManifest, cache_root: Path, embedder: Embedder, settings: SearchSettings) -> None:
        if not manifest.recipe.startswith(f"{VERSION} "):
            raise DlorgError("the search index was made by another version of dlorg; `dlorg run` makes it anew")
        self._contents = Contents(manifest, cache_root) if manifest.parts else None
        self._settings = settings
        self._embed = lru_cache(maxsize=10_000)(lambda text: unit(np.asarray(embedder.embed([text]))[0]))

    def reader(
        self, *, visible: Collection[str] | None, personal: bool, not_copies: Collection[str] = ()
    ) -> "IndexReader":
        """Return the index as one person sees it. Keep the result, since making it takes a pass over `visible`.

        Both collections hold dataset ids, and `visible=None` shows every dataset. Without `personal`, the values of
        personal columns count for nothing. The datasets in `not_copies` leave their families.
        """
        scope = Scope(self._contents, visible, personal, not_copies) if self._contents else None

        @cache
        def joins() -> Joins:
            assert scope
            return Joins(scope, load_scorer(self._settings.relation_scorer))

        return IndexReader(scope, joins, self._embed, self._settings, {})


@dataclass(frozen=True, eq=False)
class IndexReader:
    _scope: Scope | None  # None if the index is empty
    _joins: Callable[[], Joins]
    _embed: Callable[[str], Vectors]
    _settings: SearchSettings
    _edited: Mapping[str, Notes]

    def with_notes(self, edited: Mapping[str, Notes]) -> "IndexReader":
        """Return a reader in whose searches these notes, by dataset id, replace the indexed ones."""
        return replace(self, _edited=edited)

    def search(
        self, query: str, k: int = 10, within: Collection[str] | None = None, explained: int | None = None
    ) -> list[Hit]:
        """Return the k best hits, among the datasets whose ids are `within` if that is given.

        Reasons cost more than ranking does. With `explained`, only so many hits have them.
        """
        if not (query := _clean(query)) or not self._scope:
            return []
        tables = (
            self._scope.tables if within is None else self._scope.tables & self._scope.mark_filter(frozenset(within))
        )
        return self._ranking.search(query, k, tables, explained or k)

    def related(self, dataset_id: str, k: int = 10) -> Related:
        return Related(joinable=self.joins(dataset_id, k), unionable=self.unions(dataset_id, k))

    def joins(self, dataset_id: str, k: int) -> tuple[Joinable, ...]:
        """Return up to k joins, none of them with the table's own family."""
        table = self._number(dataset_id)
        return self._joins().find(table, k)

    def unions(self, dataset_id: str, k: int) -> tuple[Unionable, ...]:
        """Return up to k unions, none of them with an exact copy of the table."""
        table = self._number(dataset_id)
        assert self._scope
        return find_unions(self._scope, self._joins().scorer, table, k)

    def similarity(self, ids: Sequence[str]) -> Vectors:
        """Return the cosine of every pair of these datasets."""
        tables = np.array([self._number(dataset_id) for dataset_id in ids], np.int64)
        vectors = self._scope.contents.schema_vectors(tables) if self._scope else np.zeros((0, 0), np.float32)
        return vectors @ vectors.T

    @cached_property
    def _ranking(self) -> Ranking:
        assert self._scope
        return Ranking(
            self._scope, lambda table: self._joins().neighbours(table), self._edited, self._embed, self._settings
        )

    def _number(self, dataset_id: str) -> int:
        """Return a dataset's table number. A hidden dataset is answered for like one that does not exist."""
        if (
            self._scope
            and (table := self._scope.contents.number_of(dataset_id)) is not None
            and self._scope.tables[table]
        ):
            return table
        raise DlorgError(f"{dataset_id}: no such dataset in the index; `dlorg tables` lists them")


def _clean(query: str) -> str:
    if len(query) > MAX_QUERY_CHARS:
        raise DlorgError(f"the query has {len(query):,} characters; shorten it to {MAX_QUERY_CHARS:,}")
    return " ".join("".join(char if char.isprintable() else " " for char in query).split())
