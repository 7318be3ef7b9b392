"""The segments of an index, read as one. Tables and columns are numbered through all segments, deleted ones too."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from dlorg.discovery.index.arrays import NO_IDS, Array, Ids, Mask, Scores, bounds_of, map_arrays, spans
from dlorg.discovery.index.postings import Entries
from dlorg.discovery.index.segment import FILE, POSTINGS, TYPES, Segment, live_tables
from dlorg.discovery.index.sketch import PROBE
from dlorg.discovery.index.table_keys import TableKeys
from dlorg.discovery.index.terms import hash_term
from dlorg.embed.base import Vectors
from dlorg.records.discovery import IndexManifest
from dlorg.records.tables import ColumnType


class JoinedFields(dict[str, Array]):
    """The fields of all tables or of all columns. Each is put together from the segments when it is first used."""

    def __init__(self, segments: list[Segment], level: str) -> None:
        self._segments, self._level = segments, level

    def __missing__(self, field: str) -> Array:
        self[field] = np.concatenate([segment.arrays[f"{self._level}/{field}"] for segment in self._segments])
        return self[field]


class Contents:
    """Every file is mapped at once, so that it may be deleted meanwhile, but is read only where it is used."""

    def __init__(self, manifest: IndexManifest, root: Path) -> None:
        self.root = root
        self._segments = segments = [Segment(root / part.segment) for part in manifest.parts]
        self._whitened = [map_arrays(root / part.vectors / FILE) for part in manifest.parts]
        self._firsts = {
            level: bounds_of([segment.sizes[level] for segment in segments]).tolist() for level in ("table", "column")
        }
        self.whitening: Vectors = map_arrays(root / manifest.whitening / FILE)["summary"]
        self.tables, self.columns = JoinedFields(segments, "table"), JoinedFields(segments, "column")
        self.live: Mask = np.concatenate([live_tables(part) for part in manifest.parts])
        self.widths: Ids = self.tables["width"]
        self.first_column = bounds_of(self.widths)
        self.table_of: Ids = np.repeat(np.arange(len(self.widths)), self.widths)
        self.specificity: Scores = np.concatenate([arrays["specificity"] for arrays in self._whitened])

    def id(self, table: int) -> str:
        return self.text("table", "id", table)

    def path(self, table: int) -> str:
        return self.text("table", "path", table)

    def name(self, column: int) -> str:
        return self.text("column", "name", column)

    def subject(self, column: int) -> str:
        return self.text("column", "subject", column)

    def keys(self, table: int) -> TableKeys:
        return TableKeys.from_json(self.text("table", "keys", table))

    def type(self, column: int) -> ColumnType:
        return TYPES[self.columns["type"][column]]

    def text(self, level: str, field: str, number: int) -> str:
        segment, row = self._locate(level, number)
        return segment.ragged(f"{level}/{field}").text(row)

    def number_of(self, dataset_id: str) -> int | None:
        """Return the number of one dataset's table. For many, `numbers` is quicker."""
        found = np.flatnonzero(self.tables["id_hash"] == np.uint64(hash_term(dataset_id))).tolist()
        return next((table for table in found if self.live[table] and self.id(table) == dataset_id), None)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of every dataset's table, by its id."""
        ids = (text for segment in self._segments for text in segment.ragged("table/id").texts())
        return {key: table for table, (key, live) in enumerate(zip(ids, self.live.tolist(), strict=True)) if live}

    def columns_of(self, tables: Ids | int) -> Ids:
        tables = np.atleast_1d(tables)
        return spans(self.first_column[tables], self.first_column[tables + 1])

    def has_type(self, columns: Ids, *types: str) -> Mask:
        return np.array([kind in types for kind in TYPES])[self.columns["type"][columns]]

    def probes_of(self, column: int) -> Array:
        segment, row = self._locate("column", column)
        return segment.ragged("column/probe").row(row)

    def first_probes(self, columns: Ids, sizes: Ids) -> Entries:
        """Return so many of each column's probes, one column after another."""
        found, ends = np.empty(sizes.sum(), PROBE["entry"]), np.cumsum(sizes)
        for at, places, rows in self._by_segment("column", columns):
            probes = self._segments[at].ragged("column/probe")
            own = spans(probes.bounds[rows], probes.bounds[rows] + sizes[places])
            found[spans(ends[places] - sizes[places], ends[places])] = probes.data["entry"][own]
        return found

    def find(self, postings: str, hashed: int) -> tuple[Ids, Ids]:
        """Return the tables or columns that have a hash in an inverted index, in order, and their details."""
        wanted, firsts = np.uint64(hashed), self._firsts[POSTINGS[postings]]
        slots, details = [NO_IDS], [NO_IDS]
        for segment, first in zip(self._segments, firsts, strict=False):
            own, own_details = segment.postings[postings].find(wanted)
            if len(own):
                slots.append(own + first)
                details.append(own_details)
        return np.concatenate(slots), np.concatenate(details)

    def find_rarest(self, postings: str, groups: Sequence[Entries], entries: int) -> Iterator[tuple[Ids, Ids, int]]:
        """Yield for each group of hashes the columns that have its rarest, how many each has, and how many were read.

        A group's hashes are read until they have the given number of entries, and at least two of them.
        """
        bounds, hashes = bounds_of([len(group) for group in groups]), np.concatenate([np.empty(0, np.uint64), *groups])
        ranges = [segment.postings[postings].ranges(hashes) for segment in self._segments]
        sizes = np.sum([ends - starts for starts, ends in ranges], axis=0)
        chosen = []
        for start, end in pairwise(bounds.tolist()):
            order = start + np.argsort(sizes[start:end], kind="stable")
            chosen.append(order[: max(2, np.searchsorted(np.cumsum(sizes[order]), entries))])
        read, columns = np.concatenate([NO_IDS, *chosen]), len(self.table_of)
        offsets = np.repeat(np.arange(len(groups)) * columns, np.array([len(own) for own in chosen], np.int64))
        found = [
            segment.postings[postings].slots(starts[read], ends[read])
            + np.repeat(first + offsets, (ends - starts)[read])
            for segment, (starts, ends), first in zip(self._segments, ranges, self._firsts["column"], strict=False)
        ]
        pairs, counts = np.unique(np.concatenate(found), return_counts=True)
        for at, (start, end) in enumerate(pairwise(pairs.searchsorted(np.arange(len(groups) + 1) * columns))):
            yield pairs[start:end] - at * columns, counts[start:end], len(chosen[at])

    def holds(self, values: Entries, columns: Ids | int, *, as_written: bool = False) -> Mask:
        """Tell for each value whether its column has it."""
        held = np.empty(len(values), bool)
        for at, places, rows in self._by_segment("column", np.broadcast_to(columns, len(values))):
            held[places] = self._segments[at].postings["values"].holds(values[places], rows, same_detail=as_written)
        return held

    def compare_all(self, view: str, vector: Vectors) -> Scores:
        """Return the product of a vector with each table's whitened vector, of the view `tables` or `schemas`."""
        return np.concatenate([arrays[view] @ vector for arrays in self._whitened])

    def compare_notes(self, vector: Vectors) -> Scores:
        """Return the cosine of a whitened vector with each table's notes, or 0 where it has none."""
        cosines = np.zeros(len(self.live), np.float32)
        cosines[self._has_notes] = self.compare_all("notes", vector)
        return cosines

    def schema_vectors(self, tables: Ids) -> Vectors:
        return self._gather_vectors("table", tables, lambda at, rows: self._whitened[at]["schemas"][rows])

    def header_vectors(self, columns: Ids) -> Vectors:
        return self._gather_vectors("column", columns, lambda at, rows: self._segments[at].header_vectors(rows))

    @cached_property
    def tie_breaks(self) -> Scores:
        """A tiny amount for each table, which orders equal scores alike however the index was grown."""
        return self.tables["path_hash"] * (1e-6 / 2**64)

    @cached_property
    def _has_notes(self) -> Mask:
        return np.concatenate([np.diff(s.arrays["table/notes_vector/bounds"]) > 0 for s in self._segments])

    def _gather_vectors(self, level: str, numbers: Ids, read: Callable[[int, Ids], Vectors]) -> Vectors:
        vectors = np.empty((len(numbers), len(self.whitening)), np.float32)
        for at, places, rows in self._by_segment(level, numbers):
            vectors[places] = read(at, rows)
        return vectors

    def _locate(self, level: str, number: int) -> tuple[Segment, int]:
        at = bisect_right(self._firsts[level], number) - 1
        return self._segments[at], number - self._firsts[level][at]

    def _by_segment(self, level: str, numbers: Ids) -> Iterator[tuple[int, Ids, Ids]]:
        """Yield each segment that has some of the numbers, their places among those given, and their rows in it."""
        firsts = self._firsts[level]
        owners = np.searchsorted(firsts, numbers, "right") - 1
        for at in np.flatnonzero(np.bincount(owners)).tolist():
            places = np.flatnonzero(owners == at)
            yield at, places, numbers[places] - firsts[at]
