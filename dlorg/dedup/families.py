"""Keep the families of tables up to date: the copies, subsets and versions of one table.

A family is a star: each member is compared with the lead itself, so a run of small changes never chains two unlike
tables together. Only the lead is prominent in the catalog, so where the evidence is thin a table stays on its own.

Tables with the same cells form one *version*. Versions are placed in order, the fullest first: each follows a fuller
lead that holds its rows, or else leads. An update places again only the versions whose answer may have changed. All
that it remembers is in one lookup, in which a table holds the key of its version, a version that follows holds the key
of its lead, and a lead holds tokens of its rows and values.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol

from dlorg.dedup.members import make_family
from dlorg.dedup.overlap import Sketched, describe_overlap
from dlorg.dedup.tokens import count_cells, name_version, sought_tokens, stored_tokens
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import Family

LEADS_TRIED = 4
COMMON = 16  # leads; a token that so many hold says nothing
ROW_VOTES = 4  # a shared row counts as so many shared values
TABLES_HELD = 256
COPY_OF, FOLLOWS = "copy of ", "follows "

Rank = tuple[int, float, str]


class Lookup(Protocol):
    """A stored inverted index from keys to ids."""

    def find(self, keys: Iterable[Any], limit: int | None = None) -> dict[Any, list[str]]: ...
    def keys_of(self, id_: str) -> list[Any]: ...
    def put(self, id_: str, keys: Iterable[Any]) -> None: ...


def update_families(
    changed: Collection[str],
    removed: Collection[str],
    datasets: Mapping[str, Dataset],
    lookup: Lookup,
    not_copies: Container[str] = (),
) -> dict[str, Family | None]:
    """Bring `lookup` up to date, and return the family of each dataset whose `family` is no longer right.

    On a first run every dataset is changed. One that enters or leaves `not_copies` must be among the changed, too.
    Those datasets, and the members of a collection, are in no family.
    """
    update = FamilyUpdate(datasets, lookup)
    for id_ in removed:
        update.withdraw(id_)
    for id_ in changed:
        update.enter(id_, excluded=id_ in not_copies)
    update.place_versions()
    return update.collect_families()


class FamilyUpdate:
    """The state of one update. It holds a few numbers for each table that it touches, and few tables at a time."""

    def __init__(self, datasets: Mapping[str, Dataset], lookup: Lookup) -> None:
        self._lookup = lookup
        self._table = lru_cache(TABLES_HELD)(lambda id_: Sketched(datasets[id_]))
        self._changed: set[str] = set()  # versions with a changed table
        self._touched: set[str] = set()  # leads, or former ones, whose family may have changed
        self._left: list[str] = []  # changed tables that had a family
        self._entered: dict[str, tuple[int, float, str]] = {}  # the cells, time and path of each changed table
        self._ranks: dict[str, tuple[Rank, str] | None] = {}
        self._queue: list[tuple[Rank, str]] = []
        self._queued: set[str] = set()
        self._common: set[int] = set()

    def withdraw(self, id_: str) -> None:
        self._assign(id_, None)

    def enter(self, id_: str, *, excluded: bool) -> None:
        table = self._table(id_)
        dataset = table.dataset
        if dataset.family:
            self._left.append(id_)
        if excluded or dataset.collection or not dataset.is_searched or not dataset.duplicates_folder:
            self._assign(id_, None)
        else:
            self._assign(id_, name_version(table))
            self._entered[id_] = _measure(table)

    def place_versions(self) -> None:
        """Place the changed versions, the fullest first, and all those that they may displace."""
        for version in self._changed:
            self._touched.add(self._lead_of(version) or version)
            for other in (version, *self._holders(FOLLOWS, [version])):
                self._enqueue(other)
            if not self._rank(version):
                self._lookup.put(version, ())
        while self._queue:
            self._place(*heapq.heappop(self._queue))

    def collect_families(self) -> dict[str, Family | None]:
        found: dict[str, Family | None] = {}
        settled = set()
        for lead in sorted(self._touched):
            if not self._rank(lead) or self._lead_of(lead):
                continue
            followers = sorted(self._holders(FOLLOWS, [lead]), key=self._rank)  # type: ignore[arg-type]
            ids = [self._holders(COPY_OF, [version]) for version in (lead, *followers)]
            if not followers and len(ids[0]) == 1 and ids[0][0] in self._entered:
                continue  # most tables of a first run, which need not be loaded again
            versions = [sorted(map(self._table, copies), key=lambda t: _plainness(t.dataset.path)) for copies in ids]
            family = make_family(versions)
            is_as_before = versions[0][0].dataset.family == family  # long to compare, so it is done once
            for table in chain(*versions):
                settled.add(table.dataset.id)
                if not is_as_before or _outline(table.dataset.family) != _outline(family):
                    found[table.dataset.id] = family
        return found | dict.fromkeys(id_ for id_ in self._left if id_ not in settled)

    def _assign(self, id_: str, version: str | None) -> None:
        self._changed.update(key.removeprefix(COPY_OF) for key in self._lookup.keys_of(id_))
        self._changed.update([version] if version else ())
        self._lookup.put(id_, [COPY_OF + version] if version else ())

    def _place(self, rank: Rank, version: str) -> None:
        """Let a version follow the first likely lead that holds its rows, or else lead."""
        table, before = self._first_copy(version), self._lead_of(version)
        votes = self._count_votes(table)
        votes.pop(version, None)
        tried = 0
        for other in sorted(votes, key=lambda other: (-votes[other], other)):
            if tried < LEADS_TRIED and self._comes_before(other, rank):
                tried += 1
                if describe_overlap(table, self._first_copy(other)):
                    self._touched.update([other, before or version])
                    self._lookup.put(version, [FOLLOWS + other])
                    for follower in self._holders(FOLLOWS, [version]):
                        self._enqueue(follower)
                    return
        if before or version in self._changed:
            self._touched.update([version, before or version])
            self._lookup.put(version, stored_tokens(table))
            # The new lead may hold the rows of a smaller lead, or suit a follower better than its own lead does.
            near = [other for other, count in votes.items() if count > 1]
            for other in (*near, *self._holders(FOLLOWS, near)):
                if other not in self._queued and not self._comes_before(other, rank):
                    self._enqueue(other)

    def _count_votes(self, table: Sketched) -> Counter[str]:
        rows, values = sought_tokens(table)
        found = self._lookup.find([token for token in (*rows, *values) if token not in self._common], COMMON)
        votes: dict[str, int] = defaultdict(int)
        for token, leads in found.items():
            if len(leads) == COMMON:
                self._common.add(token)
                continue
            for lead in leads:
                votes[lead] += ROW_VOTES if token in rows else 1
        return Counter(votes)

    def _enqueue(self, version: str) -> None:
        if version not in self._queued and (found := self._rank(version)):
            self._queued.add(version)
            heapq.heappush(self._queue, (found[0], version))

    def _comes_before(self, version: str, rank: Rank) -> bool:
        found = self._rank(version)
        return found is not None and found[0] < rank

    def _rank(self, version: str) -> tuple[Rank, str] | None:
        """Return a version's place in the order and the id of its plainest copy, or None if it has no table left."""
        if version not in self._ranks:
            copies = {
                id_: self._entered.get(id_) or _measure(self._table(id_)) for id_ in self._holders(COPY_OF, [version])
            }
            self._ranks[version] = None
            if copies:
                first = min(copies, key=lambda id_: _plainness(copies[id_][2]))
                cells, _, path = copies[first]
                self._ranks[version] = (-cells, -max(time for _, time, _ in copies.values()), path), first
        return self._ranks[version]

    def _first_copy(self, version: str) -> Sketched:
        found = self._rank(version)
        assert found
        return self._table(found[1])

    def _lead_of(self, version: str) -> str | None:
        key = next(iter(self._lookup.keys_of(version)), None)
        return key.removeprefix(FOLLOWS) if isinstance(key, str) else None

    def _holders(self, relation: str, versions: Sequence[str]) -> list[str]:
        return (
            list(chain(*self._lookup.find([relation + version for version in versions]).values())) if versions else []
        )


def _outline(family: Family | None) -> Family | None:
    return family and family.outline


def _measure(table: Sketched) -> tuple[int, float, str]:
    return count_cells(table), table.dataset.modified, table.dataset.path


def _plainness(path: str) -> tuple[int, int, str]:
    """Among identical tables the plainest name leads: "sales.csv" before "backup/sales (1).csv"."""
    return path.count("/"), len(path), path
