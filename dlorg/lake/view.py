"""The lake as one reader sees it: a published run, under people's edits, less what the reader may not see.

A view is cheap to make, and loads a record only when it is asked for. It hands out no part of the store.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dlorg.lake.dataset_view import DatasetView
from dlorg.lake.edits import (
    leaks_hidden_words,
    with_typed_notes,
)
from dlorg.lake.filtering import matching_paths, stands_for
from dlorg.lake.groups import Groups, regroup
from dlorg.lake.loaded import Memo
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Summary
from dlorg.records.discovery import Hit, Joinable, Related, Unionable
from dlorg.records.filters import NO_FILTER, SearchFilter
from dlorg.records.people import Claim, PageName
from dlorg.store.page_names import place_names, with_names

if TYPE_CHECKING:
    from dlorg.discovery.search import IndexReader
    from dlorg.embed.base import Vectors

JOINS_OFFERED = 50  # the most that anyone was shown, and so may have confirmed


class View(DatasetView):
    """Adds the ways to find a dataset: the catalog, groups, search and relations."""

    @cached_property
    def catalog(self) -> Catalog:
        names = [(key, n) for key, n in self.page_names if not leaks_hidden_words(n, self._run, self._curation)]
        return with_names(self._run.catalog, names) if names else self._run.catalog

    @property
    def page_names(self) -> list[tuple[str, PageName]]:
        names, loaded = tuple(self._curation.page_names), self._loaded
        if not names:  # placing them takes a second copy of the whole catalog
            return []
        return loaded.placed_names.get(names, lambda: place_names(names, self._snapshot.catalog, loaded.paths))

    @property
    def under(self) -> dict[str, frozenset[str]]:
        """The paths on each page or below it."""
        return self._run.under

    @cached_property
    def groups(self) -> Groups:
        """A group whose datasets are all hidden is left out, since its name may tell of them."""
        own = {
            grouping.name: {
                name: frozenset(filter(None, map(self._find_path, members)))
                for name, members in grouping.groups.items()
                if not members or not members <= self._run.hidden
            }
            for grouping in self._curation.groupings.values()
        }
        retagged = [new for old, new in self._edited if old.notes.tags != new.notes.tags]
        return own | regroup(self._run.groups, [*retagged, *(self._shown(d).summary for d in self._pending.values())])

    def tables_at(self, paths: frozenset[str]) -> Collection[str]:
        """List the ids of the datasets at these paths, by path and with unpublished uploads last."""
        return [*self._run.tables_at(paths), *(key for path, key in self._pending_ids.items() if path in paths)]

    def grouping_description(self, name: str) -> str:
        return grouping.description if (grouping := self._curation.groupings.get(name)) else ""

    def matching(self, where: SearchFilter) -> frozenset[str] | None:
        """Return the paths of the tables and files that meet a filter, or None if it is empty."""
        if where == NO_FILTER:
            return None
        paths, covered = self._all_paths.values(), self._loaded.census.covered
        return self._matching.get(where, lambda: matching_paths(where, paths, self.groups, covered, self._owners))

    def search(
        self,
        query: str,
        k: int = 10,
        within: Iterable[str] | None = None,
        where: SearchFilter = NO_FILTER,
        explained: int | None = None,
    ) -> list[Hit]:
        """Return the best `k` hits that meet a filter, among all datasets or the paths `within`.

        With `explained`, the hits after so many are only to be counted, and have no reasons.
        """
        ids = None if within is None else self._run.tables_at(frozenset(within))
        if (meeting := self.matching(where)) is not None:
            ids = self._run.tables_at(meeting if ids is None else meeting.intersection(ids.values()))
        queries = [query]
        if len(query.split()) > 1 and (llm := self._loaded.llm):  # one word is a name or a value, meant as it stands
            queries.append(llm.rephrase(query))
        found = [hit for text in dict.fromkeys(queries) for hit in self._index.search(text, k, ids, explained)]
        hits, seen = [], set[str]()
        for hit in sorted(found, key=lambda hit: -hit.score):
            collection = self.collection_of(hit.id)
            if (collection or hit).path not in seen:
                is_whole = collection and (meeting is None or stands_for(collection.paths.values(), where, meeting))
                hits.append(collection.hit(hit, query, ids) if collection and is_whole else hit)
                seen.update(((collection or hit).path, *hit.copies))
        return hits[:k]

    def arrange(self, hits: Sequence[Hit]) -> Catalog:
        from dlorg.discovery.catalog import arrange

        return arrange([self.table(hit.path) for hit in hits], self._loaded.describer, self._snapshot.settings.catalog)

    def related(self, dataset_id: str, k: int = 10) -> Related:
        return Related(joinable=self.joins(dataset_id, k), unionable=self._unions(dataset_id, k))

    def joins(self, dataset_id: str, k: int) -> tuple[Joinable, ...]:
        """Confirmed joins come first. Rejected ones are left out, and masked columns' values count for nothing."""
        if not self._is_indexed(dataset_id):
            return ()
        if collection := self.collection(dataset_id):
            return collection.relations(self.joins(collection.lead, k))
        judged = sum(claim.kind == "join" and claim.dataset == dataset_id for claim in self._curation.verdicts)
        wanted = max(k, JOINS_OFFERED) + judged if judged else k
        found = self._run.joins(dataset_id, wanted, self.clearance.personal)
        joins = [join for join in found if self.join_verdict(dataset_id, join) is not False]
        joins.sort(key=lambda join: not self.join_verdict(dataset_id, join))
        return self._with_sampling(dataset_id, joins[:k])

    def _unions(self, dataset_id: str, k: int) -> tuple[Unionable, ...]:
        if not self._is_indexed(dataset_id):
            return ()
        if collection := self.collection(dataset_id):
            return collection.relations(u for u in self._unions(collection.lead, k) if u.id not in collection.paths)
        return self._run.unions(dataset_id, k, self.clearance.personal)

    def _is_indexed(self, dataset_id: str) -> bool:
        return self._usable(dataset_id).is_searched and dataset_id not in self._pending

    def _with_sampling(self, dataset_id: str, joins: Sequence[Joinable]) -> tuple[Joinable, ...]:
        summaries = self._snapshot.summaries.many({dataset_id, *(join.id for join in joins)}) if joins else {}
        large = {key for key, summary in summaries.items() if summary.is_sampled}
        return tuple(
            join.replace(is_sampled=True, other_is_sampled=join.id in large) if large & {dataset_id, join.id} else join
            for join in joins
        )

    def similarity(self, dataset_ids: Sequence[str]) -> "Vectors":
        """Return the cosine of every pair of these tables."""
        return self._index.similarity([self.lead_id(key) for key in dataset_ids])

    @property
    def has_llm(self) -> bool:
        return self._loaded.llm is not None

    def word_relation(self, first: str, second: str, plain: str) -> str:
        """Have the language model, if there is one, reword how two tables relate."""
        return llm.describe_relation(first, second, plain) if (llm := self._loaded.llm) else plain

    def join_verdict(self, dataset_id: str, join: Joinable) -> bool | None:
        claim = Claim("join", self.lead_id(dataset_id), join.column, join.id, join.other_column)
        return self._curation.verdicts.get(claim)

    def rejected_joins(self, dataset_id: str) -> list[Claim]:
        return [
            claim
            for claim, confirmed in self._curation.verdicts.items()
            if (claim.kind, claim.dataset, confirmed) == ("join", self.lead_id(dataset_id), False)
            if claim.dataset in self.paths and claim.other in self.paths
        ]

    def _owners(self) -> dict[str, str]:
        """Return the owners' names by path. A collection's owner is also that of members without one."""
        owners = self._loaded.census.owners | {new.path: new.notes.owner for _, new in self._edited}
        owners |= {dataset.path: self._shown(dataset).notes.owner for dataset in self._pending.values()}
        for entry in self._curation.collection_notes:
            if collection := self.collection(self.ids.get(entry.path, "")) or self.collection_of(entry.member):
                owners |= {path: owners.get(path) or entry.notes.owner for path in collection.paths.values()}
        return owners

    @cached_property
    def _edited(self) -> list[tuple[Summary, Summary]]:
        """The summaries, as published and as they are now, whose notes have changed since the run."""
        altered = self._run.screen.altered
        noted = self._snapshot.summaries.stream(
            k for k in {*self._curation.notes, *altered} if k not in self._run.hidden
        )
        return [
            (old, old.replace(notes=notes, family=self._run.family(old)))
            for _, old in noted
            if dict(notes := with_typed_notes(altered.get(old.id, old), self._curation)) != dict(old.notes)
        ]

    @cached_property
    def _index(self) -> "IndexReader":
        edited = {new.id: new.notes for _, new in self._edited}
        for entry in self._curation.collection_notes:  # they count as notes of each member
            if collection := self.collection(self.ids.get(entry.path, "")) or self.collection_of(entry.member):
                for key, member in self._snapshot.summaries.stream(collection.paths):
                    edited[key] = entry.notes.over(edited.get(key, member.notes))
        return self._run.index(self.clearance.personal).with_notes(edited)

    @cached_property
    def _matching(self) -> Memo:
        return Memo(16)
