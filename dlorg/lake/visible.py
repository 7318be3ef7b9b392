"""A published run without what is hidden from some readers. Notes play no part, so it outlasts most edits."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from dlorg.documentation.screen import Screen
from dlorg.lake.collections import VisibleCollection
from dlorg.lake.groups import Groups, regroup
from dlorg.lake.lazy import Memo
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset, Summary
from dlorg.records.discovery import Joinable, Unionable
from dlorg.records.duplicates import Family
from dlorg.records.people import PageName
from dlorg.store.copy_pages import with_copies
from dlorg.store.curated import Curation
from dlorg.store.page_names import tables_under

if TYPE_CHECKING:
    from dlorg.discovery.search import IndexReader

AUDIENCES_KEPT = 1_000


def visible_run(loaded: LoadedSnapshot, curation: Curation, teams: frozenset[str] | None) -> "VisibleRun":
    """Return the one object that serves all readers from whom the same datasets are hidden."""
    not_copies = frozenset(curation.not_copies)
    if teams is None or not (rules := curation.restrictions).limits(teams):
        return loaded.open_run.get(not_copies, lambda: VisibleRun(loaded, curation, False, frozenset(), not_copies))
    # Those of earlier restrictions are let go together, since each is as large as the lake's list of paths.
    memo = loaded.restricted_runs.get((rules.token, not_copies), lambda: Memo(AUDIENCES_KEPT))
    hidden = memo.get(("teams", teams), lambda: rules.hidden(teams, loaded.snapshot))
    return memo.get(("hidden", hidden), lambda: VisibleRun(loaded, curation, True, hidden, not_copies))


class VisibleRun:
    """`hidden` and `not_copies` hold ids. A reader `is_limited` if any restriction bars them, even an empty one."""

    def __init__(
        self,
        loaded: LoadedSnapshot,
        curation: Curation,
        is_limited: bool,
        hidden: frozenset[str],
        not_copies: frozenset[str],
    ) -> None:
        self.screen = Screen(loaded.snapshot, curation.paths_of(hidden, loaded.snapshot))
        self.hidden, self.not_copies = self.screen.hidden_ids, not_copies
        self.joins = lru_cache(maxsize=20_000)(self._joins)
        self.unions = lru_cache(maxsize=20_000)(self._unions)
        self.collection = lru_cache(maxsize=20_000)(self._find_collection)
        self.tables_at = lru_cache(maxsize=16)(self._tables_at)
        self.faults = Memo(1)
        self._loaded, self._is_limited = loaded, is_limited
        self._memo, self._name_words, self._index_readers = Memo(1), Memo(1_000), Memo(2)
        self._families = Memo(256)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The paths by id, in order."""
        paths = self._loaded.paths
        return {key: path for key, path in paths.items() if key not in self.hidden} if self.hidden else paths

    @cached_property
    def hidden_paths(self) -> frozenset[str]:
        return frozenset(filter(None, map(self._loaded.paths.get, self.hidden))) if self.hidden else frozenset()

    def index(self, personal: bool) -> "IndexReader":
        def open_reader() -> "IndexReader":
            visible = self.paths if self.hidden else None
            return self._loaded.index.reader(visible=visible, personal=personal, not_copies=self.not_copies)

        return self._index_readers.get(personal, open_reader)

    @cached_property
    def rows(self) -> int:
        return sum(rows for key, rows in self._loaded.census.rows.items() if key not in self.hidden)

    @cached_property
    def readable_paths(self) -> list[str]:
        """The paths of those that SQL can read. Of datasets without rows, only their records tell."""
        rows = self._loaded.census.rows
        doubtful = self._loaded.snapshot.brief_datasets.stream(key for key in self.paths if rows.get(key) == 0)
        empty_tables = {key for key, dataset in doubtful if dataset.parquet}
        tables = [path for key, path in self.paths.items() if rows.get(key) or key in empty_tables]
        return sorted([*tables, *(collection.path for collection in self.collections)])

    @cached_property
    def groups(self) -> Groups:
        changed = {summary.id: summary for summary in self._broken_families if not summary.family}
        for dataset in (*self.screen.altered.values(), *self._warned_of_hidden()):
            changed[dataset.id] = self.screen.dataset(dataset).replace(family=self.family(dataset)).summary
        return regroup(self._loaded.census.groups, changed.values(), self.hidden_paths)

    @property
    def catalog(self) -> Catalog:
        """The pages under their generated labels."""
        return self._memo.get("catalog", self._make_catalog)

    @cached_property
    def under(self) -> dict[str, frozenset[str]]:
        return tables_under(self.catalog)

    def _find_collection(self, collection_id: str) -> VisibleCollection | None:
        """Return a collection, if the reader sees at least two of its members."""
        snapshot = self._loaded.snapshot
        if not (collection := snapshot.collections.get(collection_id)):
            return None
        paths = snapshot.paths.many(key for key in snapshot.members_of(collection_id) if key not in self.hidden)
        ordered = dict(sorted(paths.items(), key=lambda entry: entry[1]))
        return VisibleCollection(collection, ordered, snapshot, self.screen) if len(paths) > 1 else None

    @cached_property
    def collections(self) -> list[VisibleCollection]:
        return list(filter(None, map(self.collection, self._loaded.snapshot.collections)))

    def family(self, dataset: Dataset | Summary) -> Family | None:
        """Return a dataset's family without the members that are hidden, or that people said are no copies."""
        family = dataset.family
        if not family or dataset.id in self.not_copies:
            return None
        return self._families.get(family.lead, lambda: self._visible_part(family)) if self._outside_families else family

    def _visible_part(self, family: Family) -> Family | None:
        members = {m.path: m for m in family.members if m.path not in self._outside_families}
        if len(members) == len(family.members):
            return family
        if len(members) < 2:
            return None
        if family.lead not in members:  # the differences describe the lead
            members = {path: member.replace(difference="") for path, member in members.items()}
        return family.replace(
            lead=family.lead if family.lead in members else next(iter(members)),
            newest=family.newest if family.newest in members else "",
            fullest=family.fullest if family.fullest in members else "",
            members=tuple(members.values()),
        )

    def words_under(self, name: PageName) -> tuple[set[str], set[str]]:
        """Return the words of the open tables that a page's name was given to, and those of the hidden ones."""

        def collect() -> tuple[set[str], set[str]]:
            words = set[str](), set[str]()
            for key, dataset in self._loaded.snapshot.brief_datasets.stream(name.seen):
                notes, columns = dataset.notes, (column.name for column in dataset.columns)
                words[key in self.hidden].update(
                    words_of([dataset.path, notes.title, notes.description, *notes.tags, *columns])
                )
            return words

        return self._name_words.get(name, collect)

    @cached_property
    def _outside_families(self) -> frozenset[str]:
        return self.hidden_paths.union(filter(None, map(self._loaded.path_of, self.not_copies)))

    @cached_property
    def _broken_families(self) -> list[Summary]:
        """The visible members of families that have lost one, each with the family that is left to it."""
        if not (lost := self.hidden | self.not_copies):
            return []
        families = [ids for ids in self._loaded.families.values() if not lost.isdisjoint(ids)]
        found = self._loaded.snapshot.summaries.stream(key for ids in families for key in ids if key not in self.hidden)
        return [summary.replace(family=self.family(summary)) for _, summary in found]

    def _warned_of_hidden(self) -> Iterable[Dataset]:
        """Return the visible datasets that failed a check which tells of a hidden one."""
        if not self.hidden:
            return ()
        snapshot = self._loaded.snapshot
        found = snapshot.checks.stream(key for key in snapshot.flagged("has_warnings") if key not in self.hidden)
        telling = [key for key, checks in found if any(not self.hidden.isdisjoint(one.others) for one in checks)]
        return snapshot.brief_datasets.many(telling).values()

    def _make_catalog(self) -> Catalog:
        from dlorg.discovery.catalog import show_catalog

        loaded = self._loaded
        lead_of = {key: lead for lead, ids in loaded.families.items() for key in ids if key not in self.hidden}
        snapshot, settings = loaded.snapshot, loaded.snapshot.settings.catalog
        members = [s.replace(family=self.family(s)) for _, s in snapshot.summaries.stream(lead_of)]
        members.sort(key=lambda summary: summary.path)
        # A copy is listed once it stands alone, or stands in for a hidden lead.
        beside = defaultdict(list)
        for member in members:
            if member.path != lead_of[member.id] and (not member.family or member.family.lead == member.path):
                beside[snapshot.id_of(lead_of[member.id]) or ""].append(member.id)
        # A collection is listed in the place of its lead, also where another member stands in for a hidden one.
        for collection in snapshot.collections.values() if self.hidden else ():
            if collection.lead in self.hidden:
                shown = self.collection(collection.id)
                visible = [shown.lead] if shown else snapshot.members_of(collection.id)
                beside[collection.lead] += visible
        paths = self.paths | {collection.lead: collection.path for collection in self.collections}
        # Even with nothing hidden today, a label may still tell of a restricted table that has left the lake.
        catalog = show_catalog(
            snapshot.pages,
            self.screen.descriptions(),
            paths,
            settings,
            restricted=self._is_limited,
            beside=beside,
            doubted=self.screen.altered,
        )
        listed = {collection.path: tuple(collection.paths.values()) for collection in self.collections}
        return with_copies(catalog, members, settings.page_size).replace(members=listed)

    def _tables_at(self, paths: frozenset[str]) -> dict[str, str]:
        """Return the visible ones of these paths by id, in order, with each collection's members in its place."""
        paths = paths.union(*(one.paths.values() for one in self.collections if one.path in paths))
        return {key: path for key, path in self.paths.items() if path in paths}

    def _joins(self, dataset_id: str, k: int, personal: bool) -> tuple[Joinable, ...]:
        found, altered = self.index(personal).joins(dataset_id, k), self.screen.altered.keys()
        return tuple(join.replace(declared=False) if {dataset_id, join.id} & altered else join for join in found)

    def _unions(self, dataset_id: str, k: int, personal: bool) -> tuple[Unionable, ...]:
        return self.index(personal).unions(dataset_id, k)


def words_of(texts: Iterable[str]) -> frozenset[str]:
    from dlorg.embed.words import stems

    return stems(" ".join(texts))
