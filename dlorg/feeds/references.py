"""Learn the joins that held before a table changed, and find the rows that have lost their partner since."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dlorg.discovery.titles.periods import column_period
from dlorg.feeds import wording
from dlorg.feeds.learning import ID_NAME, MIN_ROWS
from dlorg.feeds.wording import listed, named
from dlorg.quality.expectations import expect
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest, Joinable
from dlorg.records.documentation import Reference
from dlorg.records.expectations import Expectation, Outcome
from dlorg.records.profiles import Check
from dlorg.store.cache import Cache
from dlorg.store.snapshot import Draft

if TYPE_CHECKING:
    from dlorg.discovery.relations.joins import Joins

JOINS_TRIED = 12
SCORE_NEARBY, SCORE_ELSEWHERE = 0.5, 0.8  # the least for a join within a folder, and across the lake
MOST_ORPHANS = 0.02  # the share of the rows with which a join still held


class Link(Record):
    """A join from the rows of one table to the key of another, which has held."""

    id: str  # of the referring dataset
    reference: Reference
    tolerated: float = 0  # the share of the rows that may lack a partner
    blamed: str = ""  # the id of the dataset by whose change it broke
    orphans: int = 0
    rows: int = 0

    @property
    def key(self) -> str:
        return f"{self.id} {self.reference.id} {self.reference.columns}"

    @property
    def expectation(self) -> Expectation:
        return expect.refers_to(self.reference, 1 - self.tolerated, rule="orphans")

    def test(self, table: Dataset, other: Dataset) -> Outcome:
        [result] = evaluate(table, [self.expectation], {self.reference.id: other})
        return Outcome(expectation=self.expectation, result=result)

    def failure(self, table: Dataset, other: Dataset) -> Check:
        """Return the check of the dataset that is to blame. It has counts only."""
        columns, key = (
            listed([*map(named, names)]) for names in (self.reference.columns, self.reference.other_columns)
        )
        counts = f"{self.orphans:,} of {wording.rows(self.rows)}"
        if self.blamed == self.id:
            said, column = f"{counts} have a {columns} that is not in {other.path}", self.reference.columns[0]
        else:
            said = f"{key} no longer has the values to which {counts} of {table.path} refer by {columns}"
            column = self.reference.other_columns[0]
        others = tuple(key for key in (self.id, self.reference.id) if key != self.blamed)
        return Check(rule="orphans", column=column, passed=False, message=said, others=others)


class LinkFinder:
    """Finds joins in the index of the published run, so nothing is spent on a table until it changes."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def held(self, old: Dataset, is_known: Callable[[Link], bool]) -> Iterator[Link]:
        """Yield the new links from and to a published dataset that hold in the published rows."""
        for join in self._joins_of(old.id):
            other = self._draft.datasets.get(join.id)
            if (
                not other
                or join.id == old.id
                or join.declared
                or not all(is_whole(d, self._draft.cache) for d in (old, other))
            ):
                continue
            is_near = old.source.rpartition("/")[0] == other.source.rpartition("/")[0]
            if join.score < (SCORE_NEARBY if is_near else SCORE_ELSEWHERE):
                continue
            own, theirs = (tuple(names) for names in zip(*join.on, strict=True))
            for table, columns, target, key in ((old, own, other, theirs), (other, theirs, old, own)):
                reference = Reference(columns=columns, id=target.id, path=target.path, other_columns=key)
                link = Link(id=table.id, reference=reference)
                if not is_known(link) and _may_refer(table, columns, target, key):
                    result = link.test(table, target).result
                    if (
                        result.considered >= MIN_ROWS
                        and (share := result.unexpected_count / result.considered) <= MOST_ORPHANS
                    ):
                        yield link.replace(tolerated=round(3 * share + 0.01 * bool(share or not is_near), 4))

    def _joins_of(self, dataset_id: str) -> tuple[Joinable, ...]:
        if not self._index or (table := self._index[1](dataset_id)) is None:
            return ()
        return self._index[0].find(table, JOINS_TRIED)

    @cached_property
    def _index(self) -> "tuple[Joins, Callable[[str], int | None]] | None":
        from dlorg.discovery.index.contents import Contents
        from dlorg.discovery.index.scope import Scope
        from dlorg.discovery.index.segment import VERSION
        from dlorg.discovery.relations.joins import Joins
        from dlorg.discovery.relations.scorer import DefaultScorer

        manifest, cache = self._draft.value("index", IndexManifest), self._draft.cache
        if not manifest or not manifest.parts or not manifest.recipe.startswith(f"{VERSION} "):
            return None
        if not all(cache.is_intact(cache.root / name) for name in manifest.entries):
            return None
        contents = Contents(manifest, cache.root)
        return Joins(Scope(contents, None, True, ()), DefaultScorer()), contents.number_of


def is_whole(dataset: Dataset, cache: Cache) -> bool:
    """Return whether all of a dataset's rows are at hand."""
    return bool(dataset.usable and dataset.parquet and not dataset.table.is_sampled and cache.is_intact(dataset.folder))


def _may_refer(table: Dataset, columns: tuple[str, ...], target: Dataset, key: tuple[str, ...]) -> bool:
    """Two series that share their dates, or two lists of the same things, do not refer to each other."""
    if not table.profile or not target.profile or target.collection:
        return False
    types = {column.name: column.type for column in table.columns}
    if any(types.get(name) not in ("text", "integer") for name in columns):
        return False
    is_key = any(set(one) <= set(key) for one in target.profile.keys)
    repeats = not any(set(one) <= set(columns) for one in table.profile.keys)
    distinct = max(column.distinct for column in table.profile.columns if column.name in columns)
    is_period = any(column_period(c, types[c.name]) for c in table.profile.columns if c.name in columns)
    is_named = all(ID_NAME.search(name) and len(name) > 2 for name in columns) and columns != key
    return is_key and distinct > 1 and not is_period and (repeats or is_named)
