"""Hold each new or changed dataset that has the rows or the bytes of a restricted one."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from dlorg.parallel import batched
from dlorg.records.datasets import Dataset
from dlorg.records.people import Why
from dlorg.store import fingerprints, holds
from dlorg.store.registry import atomic
from dlorg.store.restrictions import Place, read_rules, rows_under
from dlorg.store.row_samples import Block, among, hash_rows, read_blocks, read_other_lines, sampled_cells
from dlorg.store.shared_rows import Match, find_matches, without_known
from dlorg.store.sightings import Sighting
from dlorg.store.snapshot import Snapshot

CANDIDATES = 12  # restricted blocks that are compared with a block in vain, for each set of rules
WEAK_CANDIDATES = 3  # the same for blocks with which it has only short or common values in common
OPEN_TABLES = 8  # that are searched for the rows of one match
KNOWN_BLOCKS = 200  # of an earlier version or an open table; rows beyond them count as not known
PROBES_AT_ONCE = 200  # tables that are looked up in one scan of a large table
UNREADABLE = (OSError, ValueError)  # what a damaged file under `derived/` raises


class Screening:
    """Reads the rules and holds once, so it serves one run, upload or restore."""

    def __init__(
        self,
        db: sqlite3.Connection,
        seen: Mapping[str, Sighting],
        published: Mapping[str, Dataset],
        large: Iterable[str] = (),
    ) -> None:
        """`seen` are the versions that were just read. `published` are those that readers could see until now.

        `large` are the ids of the published tables of which only a sample is kept.
        """
        self._large = {*large, *(key for key, new in seen.items() if new.is_sampled)}
        self.db, self.rules, self.seen, self.published = db, frozenset(read_rules(db)), seen, published
        self.covering: dict[str, set[str]] = defaultdict(set)  # the rules that hide each dataset now
        self.protecting: dict[str, dict[str, Place]] = defaultdict(dict)  # those that its rows fall under, and where
        self.restricted: set[str] = set()  # the datasets all of whose rows are restricted now
        self.ever_held: dict[str, set[str]] = defaultdict(set)
        for rule in self.rules:
            for key, source, path in rows_under(db, "datasets", "id, source, path", rule):
                self._note(key, rule, Place(source, path), is_own=True, is_released=False)
            for key, why, source, path, released in rows_under(db, "holds", "*", rule):
                self._note(key, rule, Place(source, path), is_own=why not in holds.COPIED, is_released=released)
            for (key,) in rows_under(db, "withheld_versions", "dataset", rule):
                self.ever_held[key].add(rule)
        self._released: set[str] = set()  # the datasets whose screened version an administrator has released
        self._rules_in_use = frozenset[str]().union(*self.protecting.values())
        self._rows_of = lru_cache(maxsize=OPEN_TABLES + 1)(_read_known)

    def _note(self, key: str, rule: str, place: Place, *, is_own: bool, is_released: bool) -> None:
        self.ever_held[key].add(rule)
        if not is_released:
            self.covering[key].add(rule)
        if is_own:
            self.protecting[key].setdefault(rule, place)
        if is_own and not is_released:
            self.restricted.add(key)

    def remember_restricted(self) -> None:
        """Fingerprint the versions that lack it: new ones, and those from before a restriction or an upgrade."""
        query = """SELECT dataset FROM fingerprinted_versions f JOIN datasets d ON d.id = f.dataset
                   WHERE d.checksum = f.checksum"""
        for key in self.restricted - {key for (key,) in self.db.execute(query)}:
            new, old = self.seen.get(key), self.published.get(key)
            if old and not (new and new.checksum == old.checksum):
                with suppress(*UNREADABLE):
                    fingerprints.remember_rows(self.db, key, old.checksum, old.parquet)
            if new:
                fingerprints.remember_rows(self.db, key, new.checksum, new.parquet)

    def remember_published(self, snapshot: Snapshot) -> None:
        """Fingerprint the restricted datasets as one run has them, and the versions that it set aside."""
        for key, dataset in snapshot.datasets.stream(self.restricted):
            versions = [(dataset.checksum, dataset.parquet)]
            if dataset.stale and (newest := snapshot.readings.get(dataset.source)):
                tables = [table for table in newest.tables if table.parquet and table.part == dataset.table.part]
                versions += [(newest.checksum, snapshot.cache.root / newest.entry / table.parquet) for table in tables]
            for checksum, parquet in versions:
                with suppress(*UNREADABLE):
                    fingerprints.remember_rows(self.db, key, checksum, parquet)

    def hold_copies(self, changed: Iterable[Sighting]) -> None:
        for key, why, places in self.find_copies(changed):
            with atomic(self.db):
                holds.hold(self.db, key, why, places)
            self.ever_held[key].update(self.covering[key])

    def find_copies(self, changed: Iterable[Sighting]) -> Iterator[tuple[str, Why, list[Place]]]:
        """Yield each version's id with the places of restricted datasets that it has something of."""
        still_open = []
        for new in changed:
            yield from ((new.id, *found) for found in self._by_fingerprints(new))
            if new.parquet and not self._rules_in_use <= self.covering[new.id]:
                still_open.append(new)
        # A further partition of a large table must cost only itself, so only its first version is looked into.
        first = [new for new in still_open if new.is_sampled and not self._has_same_columns(new)]
        small = [new for new in still_open if not new.is_sampled]
        for key in sorted(self._large.intersection(self.protecting)):
            yield from self._extracts_of(key, small + first)
        for new in first:
            yield from ((new.id, *found) for found in self._beyond_sample(new))

    def _by_fingerprints(self, new: Sighting) -> Iterator[tuple[Why, list[Place]]]:
        self.covering[new.id].update(self.rules.intersection(new.place.enclosing))
        if self._rules_in_use <= self.covering[new.id]:
            return
        version = (new.id, new.checksum)
        query = "SELECT 1 FROM released_versions WHERE (dataset, checksum) = (?, ?)"
        if is_released := bool(self.db.execute(query, version).fetchone()):
            self._released.add(new.id)
        for key in () if is_released else self._with_same_bytes(new):
            if self._missing_rules(new, key):
                yield "bytes", self._cover(new, key)
        if new.parquet:
            other_lines = () if is_released else read_other_lines(new.parquet, new.review)
            yield from self._in_blocks(new, chain(read_blocks(new.parquet), other_lines))

    def _in_blocks(self, new: Sighting, blocks: Iterable[Block]) -> Iterator[tuple[Why, list[Place]]]:
        """Compare rows of a version with the fingerprints, until no rule is left."""
        for block in blocks:
            if self._rules_in_use <= self.covering[new.id]:
                return
            misses = Counter[frozenset[str]]()
            unknown: dict[frozenset[str], tuple[Block, list[np.ndarray]]] = {}
            for block_key, key, is_telling in fingerprints.candidate_blocks(self.db, block):
                if not (rules := self._missing_rules(new, key)) or misses[rules] >= (
                    CANDIDATES if is_telling else WEAK_CANDIDATES
                ):
                    continue
                if rules not in unknown:
                    unknown[rules] = self._set_own_rows_aside(new, block, rules)
                restricted = fingerprints.read_block(self.db, block_key)
                if restricted and self._holds_rows(new, *unknown[rules], restricted):
                    yield "rows", self._cover(new, key)
                else:
                    misses[rules] += 1

    def _extracts_of(self, large_id: str, changed: Iterable[Sighting]) -> Iterator[tuple[str, Why, list[Place]]]:
        """Look up the tables that have a restricted large table's columns in all its rows."""
        changed = [new for new in changed if new.id not in self._released and self._missing_rules(new, large_id)]
        if not changed or not (large := self._newest(large_id)) or not large.parquet or not large.is_sampled:
            return
        from dlorg.store.probing import Search

        search = Search(large.parquet, large.rows)
        paired = (
            (new, probe)
            for new in changed
            if (probe := search.probe(new.parquet, partial(self._mark_new_rows, new, large_id)))
        )
        for batch in batched(paired, PROBES_AT_ONCE):
            is_complete = search.run([probe for _, probe in batch])
            for new, probe in batch:
                rules, found = self._missing_rules(new, large_id), probe.block()
                blocks = read_blocks(new.parquet) if found and new.parquet else ()
                if found and any(
                    self._holds_rows(new, *self._set_own_rows_aside(new, b, rules), found) for b in blocks
                ):
                    yield new.id, "rows", self._cover(new, large_id)
                elif not is_complete and probe.is_by_name:
                    yield new.id, "columns", self._cover(new, large_id)

    def _beyond_sample(self, new: Sighting) -> Iterator[tuple[Why, list[Place]]]:
        """Look up the restricted tables whose columns a large table has in all its rows."""
        if new.id in self._released or not new.parquet:
            return
        from dlorg.store.probing import Search

        search = Search(new.parquet, new.rows)
        restricted = ((key, self._newest(key)) for key in sorted(self.restricted) if self._missing_rules(new, key))
        paired = ((key, probe) for key, old in restricted if old and (probe := search.probe(old.parquet)))
        for batch in batched(paired, PROBES_AT_ONCE):
            is_complete = search.run([probe for _, probe in batch])
            yield from self._in_blocks(new, filter(None, (probe.block() for _, probe in batch)))
            for key, probe in () if is_complete else batch:
                if probe.is_by_name and self._missing_rules(new, key):
                    yield "columns", self._cover(new, key)

    def _newest(self, dataset_id: str) -> Sighting | None:
        """Return the newest version of a dataset that has rows."""
        if (new := self.seen.get(dataset_id)) and new.parquet:
            return new
        return Sighting.of(old, b"") if (old := self.published.get(dataset_id)) else None

    def _has_same_columns(self, new: Sighting) -> bool:
        old = self.published.get(new.id)
        return old is not None and old.table.is_sampled and Sighting.of(old, b"").layout == new.layout

    def _mark_new_rows(self, new: Sighting, restricted_id: str) -> np.ndarray | None:
        """Mark the rows of a version that its dataset has not shown before. None stands for all."""
        if not new.parquet or not (own := self._own_rows(new, self._missing_rules(new, restricted_id))):
            return None
        return np.concatenate([np.empty(0, bool), *(_are_new(block, own) for block in read_blocks(new.parquet))])

    def _missing_rules(self, new: Sighting, restricted_id: str) -> frozenset[str]:
        return frozenset(self.protecting.get(restricted_id, {}).keys() - self.covering[new.id])

    def _cover(self, new: Sighting, restricted_id: str) -> list[Place]:
        places = [self.protecting[restricted_id][rule] for rule in self._missing_rules(new, restricted_id)]
        self.covering[new.id].update(self.protecting[restricted_id])
        return places

    def _with_same_bytes(self, new: Sighting) -> list[str]:
        """Return the datasets that have had this checksum, unless an open one has it too, as a licence may."""
        rows = self.db.execute(
            """SELECT DISTINCT d.id, d.part, d.present AND d.screened AND d.checksum = ?1
               FROM versions v JOIN datasets d ON d.id = v.dataset WHERE v.checksum = ?1 AND v.size AND d.id != ?2""",
            (new.checksum, new.id),
        ).fetchall()
        # A sheet is compared with the same sheet, but a workbook that was not read as one has them all.
        shown = {part for key, part, is_current in rows if is_current and key not in self.ever_held}
        return [key for key, part, _ in rows if part not in shown and (part in ("", new.part) or not new.parquet)]

    def _set_own_rows_aside(self, new: Sighting, block: Block, rules: frozenset[str]) -> tuple[Block, list[np.ndarray]]:
        """Return the block less the rows that its dataset showed before or was released with, and those rows."""
        own = self._own_rows(new, rules)
        return block._replace(cells=block.cells[_are_new(block, own)]), own

    def _own_rows(self, new: Sighting, rules: frozenset[str]) -> list[np.ndarray]:
        own = fingerprints.released_rows(self.db, new.id)
        if rules.isdisjoint(self.ever_held.get(new.id, ())) and (old := self.published.get(new.id)):
            own += self._rows_of(old.parquet)
        return own

    def _holds_rows(self, new: Sighting, block: Block, own: list[np.ndarray], restricted: Block) -> bool:
        for match in find_matches(block, restricted):
            rows = match.rows
            for cells in own:
                rows = without_known(rows, cells)
            for cells in self._open_rows(new, block, match) if len(rows) else ():
                # A plain table's values may all occur elsewhere, so its copy is open only if those very rows do.
                rows = rows[~among(hash_rows(rows), hash_rows(cells))] if match.is_copy else without_known(rows, cells)
                if not len(rows):
                    break
            if len(rows):
                return True
        return False

    def _open_rows(self, new: Sighting, block: Block, match: Match) -> Iterator[np.ndarray]:
        """Yield the rows of the open tables that are likeliest to show the match already, such as a lookup table."""
        ids, starts, values = self._samples
        if not ids:
            return
        columns = block.cells[:, match.columns].T
        hits = [np.add.reduceat(np.isin(values, column[column != 0]), starts, dtype=int) for column in columns]
        scores = np.log1p(hits).sum(axis=0) * (np.count_nonzero(hits, axis=0) >= min(2, len(columns)))
        best = (ids[position] for position in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)])
        for key in islice((key for key in best if key != new.id and key not in self.ever_held), OPEN_TABLES):
            is_screened = self.db.execute("SELECT screened FROM datasets WHERE id = ?", (key,)).fetchone()[0]
            if shown := (self.seen.get(key) if is_screened else None) or self.published.get(key):
                yield from self._rows_of(shown.parquet)

    @cached_property
    def _samples(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The ids of the lake's tables, and where their sampled cells start among all. Only a match loads them."""
        rows = self.db.execute("SELECT id, cells FROM datasets JOIN samples ON dataset = id WHERE present").fetchall()
        cells = [np.empty(0, np.uint32), *(sampled_cells(sample).ravel() for _, sample in rows)]
        return [key for key, _ in rows], np.cumsum([len(some) for some in cells])[:-1], np.concatenate(cells)


def _are_new(block: Block, known: list[np.ndarray]) -> np.ndarray:
    hashes = hash_rows(block.cells)
    is_new = np.ones(len(hashes), bool)
    for cells in known:
        is_new &= ~among(hashes, hash_rows(cells))
    return is_new


def _read_known(parquet: Path | None) -> list[np.ndarray]:
    with suppress(*UNREADABLE):
        return [block.cells for block in islice(read_blocks(parquet), KNOWN_BLOCKS)] if parquet else []
    return []
